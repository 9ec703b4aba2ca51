$schema: "https://json-schema.org/draft/2020-12/schema"
description: An experiment of Caruana's talk. A key that its system does not read is an error.
type: object
additionalProperties: false
required: [system, trials, grid]
properties:
  # Which of the talk's experiments to run.
  system:
    enum: [parity, peaks, inputs_as_outputs, sites, extra_tasks]
  # Decides every random draw.
  seed: {type: integer, minimum: 0, default: 1997}
  # How often the experiment is repeated.
  trials: {type: integer, minimum: 2, maximum: 10000}
  # The rows on which each model trains.
  train_rows: &rows {type: integer, minimum: 10, maximum: 1000000}
  # The rows on which settings are chosen.
  validation_rows: *rows
  # The rows on which the chosen models are scored.
  test_rows: *rows
  train_sizes:
    <<: &list {type: array, minItems: 1, maxItems: 100, uniqueItems: true}
    description: For parity, the numbers of training patterns.
    items: *rows
  inputs_per_variable:
    <<: *list
    description: For peaks, 1 for a variable's plain value, or the width of its code.
    items: {type: integer, minimum: 1, maximum: 100}
  more_train_rows:
    <<: *list
    description: For peaks, other training sizes to run beside train_rows.
    items: *rows
  six_tasks:
    description: >-
      For peaks, judge only the six tasks on A, B and C, each at its own best epoch and settings,
      and add an arm that learns just these together.
    type: boolean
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
    description: >-
      The protocol `tuned`: every arm tries hidden × decays × extra_weights nets, or the like for k-NN.
    type: object
    additionalProperties: false
    required: [hidden, decays]
    properties:
      hidden:
        <<: *list
        items: &units {type: integer, minimum: 1, maximum: 1024}
      decays:
        <<: *list
        description: Factors of the squared weights, beside the loss summed over rows.
        items: &factor {type: number, minimum: 0, maximum: 1000000}
      extra_weights:
        <<: *list
        description: The weight of all extra tasks together, where the main task's is 1.
        items: *factor
        default: [1]
      penalties:
        <<: *list
        description: On the sum of the k-NN's metric.
        items: *factor
        default: [1]
      knn_extra_weights:
        <<: *list
        description: The k-NN's λ.
        items: {type: number, minimum: 0, exclusiveMaximum: 1}
        default: [0.5]
  source:
    description: >-
      Adds the protocol `source` to peaks, inputs_as_outputs or extra_tasks: gradient descent with
      momentum, no decay or penalty, and each extra task at the main task's weight. The keys that it
      shares with `training` default to the values there.
    type: object
    additionalProperties: false
    required: [hidden]
    properties:
      hidden: *units
      hidden_alone: {<<: *units, description: For a net of one task; by default the same.}
      learning_rate: &positive {type: number, exclusiveMinimum: 0, maximum: 1000000}
      max_epochs: &epochs {type: integer, minimum: 1, maximum: 1000000}
      patience: &count {type: integer, minimum: 1}
      check_every: *count
  # How the nets are trained and stopped.
  training:
    type: object
    additionalProperties: false
    default: {}
    properties:
      learning_rate: {<<: *positive, default: 0.03}
      max_epochs: {<<: *epochs, default: 1000}
      patience: {<<: *count, default: 200}
      check_every: {<<: *count, default: 10}
      kernel: {enum: [auto, fused, jax], default: auto}
