"""Tests of differences between methods: arrays and frames in, results out."""
