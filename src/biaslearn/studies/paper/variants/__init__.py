"""The kinds of study that repeat, vary or extend the paper's design."""
