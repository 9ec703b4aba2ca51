"""The study kind `replication`: the paper's study again, on other seeds."""
