$schema: "https://json-schema.org/draft/2020-12/schema"
description: Ensemble selection against its baselines, and compression of the ensemble.
type: object
additionalProperties: false
properties:
  # Decides every random draw.
  seed:
    type: integer
    minimum: 0
    default: 2004
  datasets:
    description: Data sets that scikit-learn or statsmodels installs. Those of `files` are added.
    type: array
    items: {type: string}
    uniqueItems: true
    default: [anes96, breast_cancer, digits, fair, randhie]
  files:
    description: Further tables in data_dir, by name, each with a target of two classes.
    type: object
    propertyNames: {pattern: "^(?!(all|collect|report)$)[A-Za-z][A-Za-z0-9_]*$"}
    additionalProperties:
      type: object
      additionalProperties: false
      required: [file, target]
      properties:
        file: {type: string, minLength: 1}
        target: {type: string, minLength: 1}
        positive: {type: [string, "null"], default: null}
        drop: {type: array, items: {type: string}, default: []}
        categorical: {type: array, items: {type: string}, default: []}
    default: {}
  # The folds of cross-validation on each data set.
  folds:
    type: integer
    minimum: 3
    maximum: 20
    default: 5
  # How often the folds are drawn.
  repeats:
    type: integer
    minimum: 1
    maximum: 1000
    default: 1
  # The most rows on which the library's models train.
  train_rows:
    type: integer
    minimum: 50
    default: 1000
  # The most rows on which the ensemble is selected.
  validation_rows:
    type: integer
    minimum: 50
    default: 500
  library:
    description: The estimators' default of about 60 models, or over 500.
    enum: [small, large]
    default: small
  protocols:
    description: Without it, stacking alone is tuned, and there is one set of claims.
    type: object
    additionalProperties: false
    properties:
      inner_folds:
        description: Folds of the validation rows, on which `tuned` chooses each arm's setting.
        type: integer
        minimum: 2
        maximum: 20
        default: 4
  # The small net that mimics the ensemble, and the synthetic rows that teach it.
  compression:
    type: object
    additionalProperties: false
    default: {}
    properties:
      repeats: {type: integer, minimum: 1, default: 1}
      synthetic_rows: {type: integer, minimum: 1, maximum: 10000000, default: 8000}
      hidden: {type: integer, minimum: 1, maximum: 4096, default: 32}
      epochs: {type: integer, minimum: 1, maximum: 1000000, default: 500}
