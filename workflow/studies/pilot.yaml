# Settles what the paper leaves open, on another seed and from validation errors alone.
# `python -m benchmarks.pilot` runs it with its variations and applies the rules.
name: pilot
seed: 7
n_functions: 12
n_datasets: 2
training:
  learning_rate: 0.03
  max_epochs: 3000
  patience: 1000
grids:
  family_discovery:
    weights: [1.0e-6, 1.0e-5, 1.0e-4, 1.0e-3, 1.0e-2, 1.0e-1, 1]
  affine_manifold:
    architectures: null
    dimensions: [1, 11, N]
