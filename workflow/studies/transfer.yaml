# How fast does a new task learn under what other tasks have learned?
kind: transfer
name: transfer
seed: 8130

# The functions are cut into groups of n_sources + n_new. A group's source tasks train together on
# source_size examples each, and what they share is frozen. Each new task then learns alone.
n_sources: 12
n_new: 3
source_size: 100
# The new task's training examples. It gets as many again for validation, and no more.
train_sizes: [5, 10, 20, 50, 100]

# Changes to config.yaml. Each method has 12 candidates or about that.
design:
  n_functions: 75
  architectures: [[1, 8], [1, 6, 6]]
  methods: [separate, frozen_layers, frozen_manifold]
  grids:
    separate: {restarts: 6}
    frozen_layers: {restarts: 2}
    frozen_manifold: {dimensions: [3, 7, 11], lambdas: [0.001, 0.01]}

# Each says: the test error of `method` is below that of `versus`.
claims:
  - claim: A frozen manifold beats training from nothing
    method: frozen_manifold
    versus: [separate]
  - claim: Frozen layers beat training from nothing
    method: frozen_layers
    versus: [separate]
  - claim: A frozen manifold beats frozen layers
    method: frozen_manifold
    versus: [frozen_layers]
