"""Studies that go beyond the paper, on the paper's tasks."""
