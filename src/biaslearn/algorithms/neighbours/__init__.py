"""Multitask nearest neighbours: kernel regression under one metric that several tasks learn."""
