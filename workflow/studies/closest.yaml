# The nearest to the published tables and figures of 16 settings that were tried, with the paper's
# full grid of d and fresh seeds. It is chosen to match: it shows which published results are
# reachable, and is no independent replication.
kind: replication
name: closest
chosen_to_match: true
seeds: [6001, 6002, 6003]
design:
  activation: logistic
  training: {learning_rate: 0.0125, max_epochs: 3000, patience: 1000}
  grids:
    affine_manifold:
      # The pilot's best in separate training.
      architectures:
        50: [[], [2], [3], [5], [12], [1, 4], [1, 8], [3, 3, 3]]
        100: [[], [3], [5], [8], [12], [1, 4], [1, 8], [5, 5], [1, 6, 6], [5, 5, 5]]
        300: [[1, 6, 6]]
