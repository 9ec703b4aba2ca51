# The smallest study with a method that needs another's results.
name: tiny
seed: 3
n_functions: 6
n_datasets: 2
n_test: 50
n_validation: 20
n_train: 20
train_sizes: [20]
combination_sizes: [3]
architectures: [[2]]
methods: [separate, family_discovery, affine_manifold]
training: {max_epochs: 40, patience: 20}
grids:
  family_discovery: {weights: [0.01], max_rounds: 2}
  affine_manifold: {architectures: null, dimensions: [1], lambdas: [0, 0.1]}
