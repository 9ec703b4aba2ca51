$schema: "https://json-schema.org/draft/2020-12/schema"
description: Joint search for the graphs of related Bayesian networks, against its baselines.
type: object
additionalProperties: false
properties:
  # Decides every random draw.
  seed:
    type: integer
    minimum: 0
    default: 2007
  networks:
    description: Networks that pgmpy installs or, with data_dir, files NAME.bif in that folder.
    type: array
    items: {type: string, pattern: "^[A-Za-z0-9][A-Za-z0-9_-]*$"}
    minItems: 1
    maxItems: 1000
    uniqueItems: true
    default: [alarm, insurance]
  # How often the experiment is repeated.
  trials:
    type: integer
    minimum: 2
    maximum: 10000
    default: 10
  # The related networks in each trial.
  tasks:
    type: integer
    minimum: 2
    maximum: 1000
    default: 5
  # The chance that a task lacks an arc of the original network.
  deletion_probability:
    type: number
    minimum: 0
    maximum: 1
    default: 0.05
  # The rows on which each model trains.
  train_rows:
    type: integer
    minimum: 1
    maximum: 10000000
    default: 1000
  # The rows on which settings are chosen.
  validation_rows:
    type: integer
    minimum: 1
    maximum: 10000000
    default: 50
  # The rows on which the chosen models are scored.
  test_rows:
    type: integer
    minimum: 100
    maximum: 10000000
    default: 20000
  penalties:
    description: Values of -log(1 - delta), and of the baselines' cost for each arc.
    type: array
    items: {type: number, minimum: 0, maximum: 1000000}
    minItems: 2
    maxItems: 1000
    uniqueItems: true
    default: [0, 2, 4, 8, 16, 32, 64]
  prior_sizes:
    description: Equivalent sample sizes of the BDeu prior.
    type: array
    items: {type: number, minimum: 0.001, maximum: 1000000}
    minItems: 1
    maxItems: 1000
    uniqueItems: true
    default: [3, 10, 30]
  # The most parents that a variable may have.
  max_parents:
    type: integer
    minimum: 1
    default: 6
  protocols:
    description: Without it, only the tuned protocol runs, and with one prior for graph and tables.
    type: object
    additionalProperties: false
    properties:
      source_prior_size:
        description: The one prior of the protocol `source`. It joins prior_sizes.
        type: number
        minimum: 0.001
        maximum: 1000000
        default: 1
      table_prior_sizes:
        description: Those that may smooth the tables under `tuned`, besides prior_sizes.
        type: array
        items: {type: number, minimum: 0.001, maximum: 1000000}
        maxItems: 1000
        uniqueItems: true
        default: [30]
      sweep:
        description: Further trials under `source`, at each of several deletion probabilities.
        type: object
        additionalProperties: false
        required: [deletion_probabilities, trials]
        properties:
          deletion_probabilities:
            type: array
            items: {type: number, minimum: 0, maximum: 1}
            maxItems: 100
            uniqueItems: true
          trials: {type: integer, minimum: 2, maximum: 10000}
  control_trials:
    description: Trials on unrelated tasks; by default as many as `trials`.
    type: integer
    minimum: 2
    maximum: 10000
