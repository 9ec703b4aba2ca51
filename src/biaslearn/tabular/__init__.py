"""Learning from a table: learners, tuning, metrics and saved models."""
