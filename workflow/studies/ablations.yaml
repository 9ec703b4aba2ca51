# Where does the manifold's gain come from? Each part is a study of the paper's design with the
# changes given. docs/paper.md explains the keys.
kind: contrasts
name: ablations
title: Where does the manifold's gain come from?
seed: 8110
design:
  train_sizes: [50, 100]

parts:
  - name: full_grid
    about: >-
      The paper's grids with three tasks and 50 examples, and separate training given at least as
      many candidates as the manifold through restarts.
    design:
      seed: 8111
      train_sizes: [50]
      combination_sizes: [3]
      methods: [separate, separate_restarts, affine_manifold]
      grids:
        separate_restarts: {method: separate, restarts: 10}

  - name: controls
    about: >-
      Two architectures and three values of d. Every control has the manifold's 24 candidates,
      through restarts where it has fewer settings.
    design: &small
      architectures: [[1, 6, 6], [2, 5, 5]]
      combination_sizes: [3]
      methods: [separate, separate_restarts, shared_layers, shared_layers_restarts,
        family_discovery, affine_manifold, common_start, proximity_only, no_penalty,
        random_manifold, one_dimension]
      grids:
        affine_manifold: {architectures: null, dimensions: [1, 11, N]}
        separate_restarts: {method: separate, restarts: 12}
        shared_layers_restarts: {method: shared_layers, restarts: 3}
        common_start: {restarts: 12}
        proximity_only: {method: affine_manifold, dimensions: [N], restarts: 3}
        no_penalty: {method: affine_manifold, dimensions: [1, 11, N], lambdas: [0], restarts: 4}
        random_manifold: {dimensions: [1, 11, N], lambdas: [0, 0.01, 0.1, 1]}
        one_dimension: {method: affine_manifold, dimensions: [1], restarts: 3}

  - name: centred_inputs
    about: The controls' tasks, with inputs of -1 and 1 in place of the paper's 0 and 1.
    design:
      <<: *small
      input_coding: centred
      methods: &few [separate, separate_restarts, shared_layers, family_discovery, affine_manifold]

  - name: unrelated_tasks
    about: >-
      The controls' functions, but each sees its own half of the bits inverted, so that no two
      count the same thing. Each is as hard as before.
    design:
      <<: *small
      n_families: 30
      methods: *few

  - name: thirty_tasks
    about: >-
      All 30 functions train together, so that a manifold of under 29 dimensions constrains them.
      The penalty sums over tasks, so λ is a tenth of that for three. Tests are paired over data sets.
    design:
      architectures: [[1, 8], [1, 6, 6]]
      n_datasets: 8
      combination_sizes: [30]
      methods: [separate, shared_layers, constraining, constraining_no_penalty, proximity_only]
      grids:
        separate: {restarts: 6}
        shared_layers: {restarts: 2}
        constraining: {method: affine_manifold, dimensions: [2, 5, 11], lambdas: [0.001, 0.01]}
        constraining_no_penalty:
          {method: affine_manifold, dimensions: [2, 5, 11], lambdas: [0], restarts: 2}
        proximity_only:
          {method: affine_manifold, dimensions: [N], lambdas: [0.001, 0.01], restarts: 3}

# Each says: the test error of `method` is below that of `versus`, plus any margin.
claims:
  - claim: With the paper's grids, the manifold beats separate training given as many candidates
    part: full_grid
    method: affine_manifold
    versus: [separate_restarts]
  - claim: Restarts alone improve separate training
    part: full_grid
    method: separate_restarts
    versus: [separate]
  - claim: On the small grid, the manifold beats separate training given as many candidates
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
  - claim: A frozen random θ comes within 3 points of a learned one
    part: controls
    method: random_manifold
    versus: [affine_manifold]
    margin: 0.03
  - claim: The one constraining dimension (d = 1) comes within 3 points of the whole grid
    part: controls
    method: one_dimension
    versus: [affine_manifold]
    margin: 0.03
  - claim: The manifold beats shared layers
    part: controls
    method: affine_manifold
    versus: [shared_layers]
  - claim: The manifold beats shared layers given as many candidates
    part: controls
    method: affine_manifold
    versus: [shared_layers_restarts]
  - claim: With centred inputs, the manifold beats separate training
    part: centred_inputs
    method: affine_manifold
    versus: [separate]
  - claim: With centred inputs, the manifold beats separate training given as many candidates
    part: centred_inputs
    method: affine_manifold
    versus: [separate_restarts]
  - claim: With centred inputs, the manifold beats shared layers
    part: centred_inputs
    method: affine_manifold
    versus: [shared_layers]
  - claim: On unrelated tasks, no way of sharing gains a point over separate training with restarts
    part: unrelated_tasks
    method: separate_restarts
    versus: [affine_manifold, shared_layers, family_discovery]
    margin: 0.01
  - claim: With 30 tasks, a constraining manifold beats separate training with no penalty at all
    part: thirty_tasks
    method: constraining_no_penalty
    versus: [separate]
  - claim: With 30 tasks, a constraining manifold beats the proximity penalty alone
    part: thirty_tasks
    method: constraining
    versus: [proximity_only]
