"""How a table's tasks are related: their similarity and, on request, which helps which."""
