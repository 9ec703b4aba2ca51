"""How tasks are related: by the hidden units that they share, and by their outputs."""
