# The variants that the paper names and does not run. subspace.yaml tests common_subspace further.
# docs/paper.md explains the keys.
kind: contrasts
name: extensions
title: Beyond the paper's three methods
seed: 8120
design:
  train_sizes: [50, 100]

parts:
  - name: variants
    about: >-
      Every method chooses from the same three architectures, and every manifold from two values
      each of d and λ.
    design: &small
      architectures: [[12], [1, 8], [2, 5, 5]]
      combination_sizes: [6]
      methods: [separate, shared_layers, family_discovery, affine_manifold, shared_last_layers,
        manifold_stopped_apart, curved_manifold, manifold_mixture, family_mixture,
        common_subspace, subspace_random_start]
      grids:
        separate: {restarts: 4}
        family_discovery: {weights: &weights [1.0e-4, 1.0e-3, 1.0e-2], max_components: 2}
        family_mixture: {weights: *weights, max_rounds: 20}
        affine_manifold: &manifold {architectures: null, dimensions: [3, 11], lambdas: [0.01, 0.1]}
        manifold_stopped_apart: *manifold
        curved_manifold: *manifold
        manifold_mixture: *manifold
        shared_last_layers: {restarts: 2}
        common_subspace: {ranks: [1, 2]}
        subspace_random_start: {method: common_subspace, ranks: [1, 2], start: random}

  - name: two_families
    about: >-
      Half of the functions see half of the bits inverted, so each combination of ten mixes two
      unrelated families. No method is told which task is in which.
    design:
      <<: *small
      n_families: 2
      combination_sizes: [10]
      train_sizes: [100]
      methods: [separate, shared_layers, family_discovery, affine_manifold,
        manifold_stopped_apart, manifold_mixture, family_mixture, common_subspace]

# Each says: the test error of `method` is below that of `versus`, times any factor.
claims:
  - claim: common_subspace beats all three of the paper's methods
    part: variants
    method: common_subspace
    versus: [affine_manifold, shared_layers, family_discovery]
  - claim: common_subspace gains from starting at the inverse regression
    part: variants
    method: common_subspace
    versus: [subspace_random_start]
  - claim: Sharing the last layers beats separate training
    published: proposed
    part: variants
    method: shared_last_layers
    versus: [separate]
  - claim: Stopping each task apart improves the manifold
    published: proposed
    part: variants
    method: manifold_stopped_apart
    versus: [affine_manifold]
  - claim: A curved surface beats the affine one
    published: proposed
    part: variants
    method: curved_manifold
    versus: [affine_manifold]
  - claim: With two families, stopping each task apart improves the manifold
    published: expected when the tasks' similarity varies
    part: two_families
    method: manifold_stopped_apart
    versus: [affine_manifold]
  - claim: With two families, a mixture of manifolds beats one
    published: proposed
    part: two_families
    method: manifold_mixture
    versus: [affine_manifold]
  - claim: With two families, the mixture form improves family discovery
    part: two_families
    method: family_mixture
    versus: [family_discovery]
