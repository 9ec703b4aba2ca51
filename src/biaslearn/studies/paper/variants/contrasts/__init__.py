"""The study kind `contrasts`: several studies of the paper's design, with claims of their own."""
