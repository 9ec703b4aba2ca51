"""The study kind `multiverse`: the paper's study under many readings of what it leaves open."""
