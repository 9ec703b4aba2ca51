# Five later methods beside the paper's four. Every method has 12 candidates. Its architectures, the
# manifold's λ and the rate on `waves` come from a pilot that read validation errors only
# (benchmarks/modern_pilot.py). The claims were fixed before the run.
kind: contrasts
name: modern
title: Do later methods beat those of the paper?
seed: 8300
design:
  # Those of the paper's study that have two hidden layers.
  architectures: [[1, 4], [1, 8], [2, 4], [2, 8], [3, 3], [3, 6], [5, 5]]
  methods: [separate, shared_layers, family_discovery, affine_manifold,
    pcgrad, uncertainty_weighting, cross_stitch, mmoe, reptile]
  grids:
    separate: {restarts: 3}
    family_discovery:
      max_components: 1
      weights: [3.0e-6, 1.0e-5, 3.0e-5, 1.0e-4, 3.0e-4, 0.001, 0.003, 0.01, 0.03, 0.1, 0.3, 1]
    affine_manifold: {dimensions: [1, 11, N]}
    cross_stitch: {own_shares: [0.4, 0.7, 0.9]}
    mmoe: {experts: [2]}
    reptile: {inner_steps: [3, 10, 30], rounds: 100}

parts:
  - name: boolean
    about: The paper's functions, data sets and training, with 50 and 100 examples.
    design:
      train_sizes: [50, 100]
      grids:
        separate: {architectures: &narrow [[1, 4], [1, 8], [2, 4], [2, 8]]}
        shared_layers: {architectures: *narrow}
        affine_manifold: {architectures: *narrow, lambdas: [0.1]}
        pcgrad: {architectures: *narrow}
        uncertainty_weighting: {architectures: *narrow}
        cross_stitch: {architectures: [[1, 4], [1, 8], [2, 8], [3, 3]]}
        mmoe: {architectures: [[1, 4], [1, 8], [2, 4], [2, 8], [3, 3], [3, 6]]}
        reptile: {architectures: *narrow}

  - name: waves
    about: Noisy sine waves along one common direction of the inputs, three tasks at a time.
    design:
      family: waves
      train_sizes: [20, 50]
      combination_sizes: [3]
      training: {learning_rate: 0.003, max_epochs: 3000, patience: 1000}
      grids:
        separate: {architectures: [[1, 4], [1, 8], [2, 8], [3, 3]]}
        shared_layers: {architectures: [[1, 4], [1, 8], [2, 8], [3, 6]]}
        affine_manifold: {architectures: [[1, 4], [1, 8], [2, 4], [3, 3]], lambdas: [0.01]}
        pcgrad: {architectures: [[1, 4], [1, 8], [2, 8], [3, 6]]}
        uncertainty_weighting: {architectures: *narrow}
        cross_stitch: {architectures: *narrow}
        mmoe: {architectures: [[1, 4], [1, 8], [2, 4], [2, 8], [3, 3], [5, 5]]}
        reptile: {architectures: [[1, 4], [1, 8], [2, 8], [3, 3]]}

claims:
  # The first claim: each later method beats all four of the paper's.
  - {claim: PCGrad beats the paper's methods on the Boolean functions,
     part: boolean, method: pcgrad,
     versus: &paper [separate, shared_layers, family_discovery, affine_manifold]}
  - {claim: Uncertainty weighting beats the paper's methods on the Boolean functions,
     part: boolean, method: uncertainty_weighting, versus: *paper}
  - {claim: Cross-stitch beats the paper's methods on the Boolean functions,
     part: boolean, method: cross_stitch, versus: *paper}
  - {claim: MMoE beats the paper's methods on the Boolean functions,
     part: boolean, method: mmoe, versus: *paper}
  - {claim: Reptile beats the paper's methods on the Boolean functions,
     part: boolean, method: reptile, versus: *paper}
  - {claim: PCGrad beats the paper's methods on waves,
     part: waves, method: pcgrad, versus: *paper}
  - {claim: Uncertainty weighting beats the paper's methods on waves,
     part: waves, method: uncertainty_weighting, versus: *paper}
  - {claim: Cross-stitch beats the paper's methods on waves,
     part: waves, method: cross_stitch, versus: *paper}
  - {claim: MMoE beats the paper's methods on waves,
     part: waves, method: mmoe, versus: *paper}
  - {claim: Reptile beats the paper's methods on waves,
     part: waves, method: reptile, versus: *paper}
  # The second claim: changing the gradients or the losses beats their plain sum.
  - {claim: PCGrad beats a plain sum on the Boolean functions,
     part: boolean, method: pcgrad, versus: [shared_layers],
     published: &found "no, in Kurin and others (2022) and in Xin and others (2022)"}
  - {claim: Uncertainty weighting beats a plain sum on the Boolean functions,
     part: boolean, method: uncertainty_weighting, versus: [shared_layers],
     published: *found}
  - {claim: PCGrad beats a plain sum on waves,
     part: waves, method: pcgrad, versus: [shared_layers],
     published: *found}
  - {claim: Uncertainty weighting beats a plain sum on waves,
     part: waves, method: uncertainty_weighting, versus: [shared_layers],
     published: *found}
