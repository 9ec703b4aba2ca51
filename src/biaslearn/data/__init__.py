"""From files and frames to typed columns, tasks and splits."""
