# Does the lead of common_subspace hold on fresh seeds, and where does it end?
# docs/paper.md explains the keys.
kind: contrasts
name: subspace
title: How far does a common subspace go?
seed: 8140
design:
  train_sizes: [50]
  methods: [shared_layers, affine_manifold, common_subspace]
  baseline: shared_layers
  grids:
    common_subspace: {architectures: [[8], [12], [5, 5], [5, 5, 5]], ranks: [1, 2]}
    # The pilot's best eight at 50 examples. The manifold has d = N alone, which `ablations` compares
    # with other values.
    shared_layers:
      architectures: &narrow [
        [1, 4], [1, 8], [2, 4], [2, 8], [1, 4, 4], [1, 6, 6], [2, 5, 5], [1, 4, 4, 4],
      ]
    affine_manifold: {architectures: *narrow, dimensions: [N], lambdas: [0.01, 0.1]}

parts:
  - name: one_direction
    about: >-
      The paper's functions, which all depend on one direction of the inputs and so suit
      common_subspace ideally. Each rival has at least as many candidates. subspace_neighbour has no
      net: it takes the label of the nearest example along the direction that common_subspace starts from.
    seeds: [8141, 8142, 8143, 8144, 8145]
    subspace_neighbour: true

  - name: own_directions
    about: >-
      Tasks that do not suit it. Each function sees its own half of the bits inverted, so six tasks
      need six directions. Each is as hard as before.
    subspace_neighbour: true
    design:
      n_families: 30
      train_sizes: [100]
      combination_sizes: [6]
      methods: [separate, shared_layers, common_subspace]
      baseline: separate

# Each says: the test error of `method` is below that of `versus`, times any factor.
claims:
  - claim: common_subspace has under half the error of both rivals
    part: one_direction
    method: common_subspace
    versus: &rivals [shared_layers, affine_manifold]
    factor: 0.5
  - claim: common_subspace beats both rivals
    part: one_direction
    method: common_subspace
    versus: *rivals
  - claim: Its starting direction, with no net, already beats both rivals
    part: one_direction
    method: subspace_neighbour
    versus: *rivals
  - claim: The nets improve on that direction alone
    part: one_direction
    method: common_subspace
    versus: [subspace_neighbour]
  - claim: Where each task has its own direction, separate training beats common_subspace
    part: own_directions
    method: separate
    versus: [common_subspace]
