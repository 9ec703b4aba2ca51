"""`compare` and its model from Python, with the same results as the commands."""
