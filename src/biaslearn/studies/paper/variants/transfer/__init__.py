"""The study kind `transfer`: learning curves of a new task."""
