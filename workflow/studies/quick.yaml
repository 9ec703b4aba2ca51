# Every stage of the paper's study at a small size. It checks an installation; it is too small to
# say anything about the paper's claims.
name: quick
seed: 1
n_functions: 12
n_datasets: 3
architectures: [[], [1, 4], [2, 4]]
training:
  max_epochs: 500
  patience: 250
grids:
  family_discovery:
    weights: [0.001, 0.1]
    max_rounds: 3
  affine_manifold:
    architectures: [[1, 4]]
    dimensions: [1, 11, N]
    lambdas: [0, 0.1]
