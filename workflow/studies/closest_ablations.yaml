# The controls of `ablations` under the settings of `closest`. Those were chosen to match the paper,
# so this is no independent replication of it.
kind: contrasts
name: closest_ablations
title: Where does the manifold's gain come from, under settings chosen to match the paper?
seed: 8511
design:
  train_sizes: [50, 100]
  training: {max_epochs: 3000, patience: 1000}
  # A shallower and a deeper one, of those that the manifold has in `closest` at both sizes.
  architectures: [[3, 8], [3, 6, 6]]

parts:
  - name: controls
    about: >-
      The settings of the study closest, which show the published results to be reachable and are no
      independent replication. Every control has the manifold's 24 candidates, through restarts where
      it has fewer settings.
    design:
      combination_sizes: [3]
      methods: [separate, separate_restarts, affine_manifold, common_start, proximity_only, no_penalty]
      grids:
        affine_manifold: {architectures: null, dimensions: [1, 11, N]}
        separate_restarts: {method: separate, restarts: 12}
        common_start: {restarts: 12}
        proximity_only: {method: affine_manifold, dimensions: [N], restarts: 3}
        no_penalty: {method: affine_manifold, dimensions: [1, 11, N], lambdas: [0], restarts: 4}

  - name: thirty_tasks
    about: >-
      All 30 functions train together, so that a manifold of under 29 dimensions constrains them.
      The penalty sums over tasks, so λ is a tenth of that for three. Tests are paired over data sets.
    design:
      n_datasets: 8
      combination_sizes: [30]
      methods: [separate, constraining, constraining_no_penalty, proximity_only]
      grids:
        separate: {restarts: 6}
        constraining: {method: affine_manifold, dimensions: [2, 5, 11], lambdas: [0.001, 0.01]}
        constraining_no_penalty:
          {method: affine_manifold, dimensions: [2, 5, 11], lambdas: [0], restarts: 2}
        proximity_only:
          {method: affine_manifold, dimensions: [N], lambdas: [0.001, 0.01], restarts: 3}

# Each says: the test error of `method` is below that of `versus`, plus any margin.
claims:
  - claim: Restarts alone improve separate training
    part: controls
    method: separate_restarts
    versus: [separate]
  - claim: The manifold beats separate training given as many candidates
    part: controls
    method: affine_manifold
    versus: [separate_restarts]
  - claim: The manifold beats a common start alone
    part: controls
    method: affine_manifold
    versus: [common_start]
  - claim: The manifold needs its penalty
    part: controls
    method: affine_manifold
    versus: [no_penalty]
  - claim: The proximity penalty alone (d = N) comes within 3 points of the manifold
    part: controls
    method: proximity_only
    versus: [affine_manifold]
    margin: 0.03
  - claim: With 30 tasks, a constraining manifold beats separate training with no penalty at all
    part: thirty_tasks
    method: constraining_no_penalty
    versus: [separate]
  - claim: With 30 tasks, a constraining manifold beats the proximity penalty alone
    part: thirty_tasks
    method: constraining
    versus: [proximity_only]
