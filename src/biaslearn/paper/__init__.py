"""Ghosn and Bengio (2000): what they published, and how a study's scores compare with it."""
