$schema: "https://json-schema.org/draft/2020-12/schema"
description: An experiment of Caruana's talk. A key that its system does not read is an error.
type: object
additionalProperties: false
required: [system, trials, grid]
properties:
  system:
    enum: [parity, peaks, inputs_as_outputs, sites, extra_tasks]
  seed: {type: integer, minimum: 0, default: 1997}
  trials: {type: integer, minimum: 2, maximum: 10000}
  train_rows: &rows {type: integer, minimum: 10, maximum: 1000000}
  validation_rows: *rows
  test_rows: *rows
  train_sizes:
    <<: &list {type: array, minItems: 1, maxItems: 100, uniqueItems: true}
    description: For parity, the numbers of training patterns.
    items: *rows
  inputs_per_variable:
    <<: *list
    description: For peaks, 1 for a variable's plain value, or the width of its code.
    items: {type: integer, minimum: 1, maximum: 100}
  noise:
    description: For inputs_as_outputs, the half-widths of the extra features' uniform noise.
    <<: *list
    items: {type: number, minimum: 0, maximum: 1000000}
  site_cases:
    description: For sites, the cases that each has to train and validate on.
    type: array
    minItems: 2
    maxItems: 1000
    uniqueItems: true
    items: *rows
  folds:
    description: For extra_tasks on myocardial.csv; each trial is one fold of cross-validation.
    type: integer
    minimum: 2
    maximum: 20
  grid:
    description: Every arm tries hidden × decays × extra_weights nets, or the like for k-NN.
    type: object
    additionalProperties: false
    required: [hidden, decays]
    properties:
      hidden:
        <<: *list
        items: {type: integer, minimum: 1, maximum: 1024}
      decays:
        <<: *list
        description: Factors of the squared weights, beside the loss summed over rows.
        items: &positive {type: number, exclusiveMinimum: 0, maximum: 1000000}
      extra_weights:
        <<: *list
        description: The weight of all extra tasks together, where the main task's is 1.
        items: {type: number, minimum: 0, maximum: 1000000}
        default: [1]
      penalties:
        <<: *list
        description: On the sum of the k-NN's metric.
        items: *positive
        default: [1]
      knn_extra_weights:
        <<: *list
        description: The k-NN's λ.
        items: {type: number, minimum: 0, exclusiveMaximum: 1}
        default: [0.5]
  training:
    type: object
    additionalProperties: false
    default: {}
    properties:
      learning_rate: {<<: *positive, default: 0.03}
      max_epochs: {type: integer, minimum: 1, maximum: 1000000, default: 1000}
      patience: {type: integer, minimum: 1, default: 200}
      check_every: {type: integer, minimum: 1, default: 10}
      kernel: {enum: [auto, fused, jax], default: auto}
