# The study of Ghosn and Bengio, "Bias Learning, Knowledge Sharing". Another study file needs only
# the keys that it changes. "Ours" marks what the paper leaves open; docs/paper.md gives the reasons.

# Results go to results/<name>/, unless `out` names a folder.
name: paper
# Decides the inputs, the functions, the combinations and every starting weight.
seed: 8100

# Inputs are the vectors of n_bits bits with min_ones to max_ones ones.
n_bits: 14
min_ones: 4
max_ones: 10
# Tasks are this many of the functions that depend only on the count of ones and are not constant.
n_functions: 30
# Disjoint data sets, and the examples in each.
n_datasets: 5
n_test: 500
n_validation: 200
n_train: 300
# Train on the first so many of the training examples.
train_sizes: [50, 100, 300]
# The functions are cut into combinations of each of these sizes; a combination trains together.
combination_sizes: [3, 6]
# `raw` gives the bits as 0 and 1, as the paper does. `centred` gives them as -1 and 1.
input_coding: raw
# Above 1, the functions fall into this many families that are unrelated to each other.
n_families: 1

# Ours: the widths of the hidden layers. The paper says only 23, with 0 to 4 hidden layers.
architectures: [
  [],
  [2], [3], [5], [8], [12],
  [1, 4], [1, 8], [2, 4], [2, 8], [3, 3], [3, 6], [5, 5],
  [1, 4, 4], [1, 6, 6], [2, 3, 3], [2, 5, 5], [3, 3, 3], [5, 5, 5],
  [1, 4, 4, 4], [2, 3, 3, 3], [2, 4, 4, 4], [3, 3, 3, 3],
]
# Ours: the hidden units, `tanh` or `logistic`.
activation: tanh
# Ours: a factor on every task's starting weights, which at 1 are uniform in ±1/√fan-in.
start_scale: 1
# Ours: whether the separate nets of all functions start from the same weights. Family discovery
# takes a PCA of those nets, which means more when their units line up.
same_start: false

methods: [separate, shared_layers, family_discovery, affine_manifold]
# Table 1 tests every other method against this one.
baseline: separate

# Ours, and the same for every method: full-batch steps with early stopping.
training:
  # `adam`, or `momentum` for gradient descent, which needs a learning rate of its own.
  optimiser: adam
  # The share of its velocity that gradient descent keeps at each step; Adam ignores it.
  momentum: 0.9
  learning_rate: 0.03
  max_epochs: 12000
  # Stop after this many epochs with no better validation score.
  patience: 4000
  # Epochs between two validation scores.
  check_every: 10
  # `fused` is the C++ kernel and `jax` pure JAX; `auto` takes the first where it is built.
  kernel: auto
  # Runs trained side by side; 0 suits the device.
  batch_width: 0

# Each method's candidates. Any grid may also have `architectures`: some of those above, as one list
# or as a list for each training size, where null means all; and `restarts`, the random starts of
# each candidate (family discovery has none: it starts from the separate nets).
grids:
  separate:
    restarts: 1
  family_discovery:
    # Ours: factors on the squared distance to the manifold. The paper says only five.
    weights: [1.0e-5, 1.0e-4, 1.0e-3, 1.0e-2, 1.0e-1]
    # Components run from 1 to M - 2, or to this.
    max_components: null
    # Ours: rounds end when validation stops improving, or here.
    max_rounds: 20
  affine_manifold:
    # d runs 1, 1 + step, ... and N itself, unless `dimensions` lists values such as [1, 11, N].
    dimension_step: 10
    dimensions: null
    lambdas: [0, 0.01, 0.1, 1]
    # Ours: the deviation of the normal starting values of θ and α. start_scale multiplies α.
    deviation: 0.1
    # Ours: the pilot's best 8, 10 and 1.
    architectures:
      50: [[1, 4], [1, 8], [2, 4], [2, 8], [1, 4, 4], [1, 6, 6], [2, 5, 5], [1, 4, 4, 4]]
      100: [
        [1, 4], [1, 8], [2, 8], [1, 4, 4], [1, 6, 6], [2, 3, 3], [2, 5, 5],
        [1, 4, 4, 4], [2, 3, 3, 3], [2, 4, 4, 4],
      ]
      300: [[2, 5, 5]]
