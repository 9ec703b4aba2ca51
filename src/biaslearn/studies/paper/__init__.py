"""Ghosn and Bengio's study (`kind: boolean`), and its variants."""
