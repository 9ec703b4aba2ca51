"""Does sharing help on a user's own table? See docs/your-table.md."""
