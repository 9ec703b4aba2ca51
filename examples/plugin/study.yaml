# A small study with the example's method. Keys that are left out are the paper's.
name: sparse_offsets
methods: [separate, shared_layers, sparse_offsets]
n_functions: 12
n_datasets: 3
train_sizes: [100]
combination_sizes: [3]
architectures: [[1, 8]]
grids:
  sparse_offsets:
    strengths: [1.0e-5, 1.0e-4, 1.0e-3]
