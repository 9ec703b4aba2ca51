"""Runs any kind of study: config, batches, their store, and Snakemake. It knows no science."""
