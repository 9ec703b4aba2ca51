# The paper's four methods on the example of a regression family, at a small size.
name: waves
family: waves
seed: 1
n_functions: 12
n_datasets: 3
train_sizes: [20, 50]
combination_sizes: [6]
architectures: [[8], [1, 8], [2, 8]]
training:
  learning_rate: 0.02
  max_epochs: 1000
  patience: 300
grids:
  family_discovery:
    weights: [0.001, 0.1]
    max_components: 2
    max_rounds: 3
  affine_manifold:
    architectures: [[1, 8]]
    dimensions: [1, 11, N]
    lambdas: [0.001, 0.01]
