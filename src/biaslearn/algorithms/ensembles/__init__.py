"""Ensemble selection from a library of models, and compression of a model into a small net."""
