# Studies in the paper's design. config.yaml explains each key and supplies its default. The keys
# under `grids` are checked against each method's own schema.
type: object
additionalProperties: false
properties:
  seed: {type: integer, minimum: 0}
  family:
    description: >-
      Where the tasks come from: `boolean`, `waves`, the name of your own `TaskFamily`, or a wide
      table as `{data: FILE, targets: [...]}`.
    default: boolean
    type: [string, object]
    additionalProperties: false
    required: [data, targets]
    properties:
      data: {type: string, minLength: 1, description: "The table's file, relative to the study file."}
      targets:
        description: The columns that are the tasks. All other columns are features.
        type: array
        minItems: 2
        uniqueItems: true
        items: &column {type: [string, integer]}
      standardise: {type: boolean, description: "Measure each target's MSE in units of its variance."}
      drop: {type: array, items: *column, description: Columns that are not features.}
      categorical: {type: array, items: *column, description: Columns to read as labels.}
      numeric: {type: array, items: *column, description: Columns to read as numbers.}
      reading:
        description: "`compare`'s options for reading a file, such as `{missing: ['-200'], sheet: Data}`."
        type: object
  task_kind:
    description: Whether a table's targets are amounts or two classes. By default their values decide.
    enum: [regression, binary, null]
    default: null
  n_bits: {type: integer, minimum: 2, maximum: 20}
  # The fewest bits that are 1 in an input.
  min_ones: {type: integer, minimum: 0}
  # The most bits that are 1 in an input.
  max_ones: {type: integer, minimum: 1}
  n_functions: &several {type: integer, minimum: 2}
  n_datasets: *several
  # The test examples in each data set.
  n_test: &count {type: integer, minimum: 1}
  # The validation examples in each data set.
  n_validation: *count
  # The training examples in each data set.
  n_train: *count
  train_sizes: {type: array, minItems: 1, uniqueItems: true, items: *count}
  combination_sizes: {type: array, minItems: 1, uniqueItems: true, items: *several}
  input_coding: {enum: [centred, raw]}
  n_families: {type: integer, minimum: 1, default: 1}
  architectures:
    type: array
    minItems: 1
    uniqueItems: true
    items: {type: array, maxItems: 16, items: {type: integer, minimum: 1, maximum: 1024}}
  activation: {enum: [tanh, logistic], default: tanh}
  start_scale: {type: number, exclusiveMinimum: 0, default: 1}
  same_start: {type: boolean, default: false}
  # The methods to compare. Each is a method's name, or a key of `grids`.
  methods:
    type: array
    minItems: 2
    uniqueItems: true
    items: &name {type: string, pattern: "^[a-z][a-z0-9_]*$"}
  baseline: *name
  training:
    type: object
    additionalProperties: false
    properties:
      optimiser: {enum: [adam, momentum]}
      momentum: {type: number, minimum: 0, exclusiveMaximum: 1}
      learning_rate: {type: number, exclusiveMinimum: 0}
      max_epochs: &epochs {type: integer, minimum: 1, maximum: 10000000}
      patience: *epochs
      check_every: *epochs
      kernel: {enum: [auto, fused, jax]}
      batch_width: {type: integer, minimum: 0, maximum: 4096}
  grids:
    type: object
    additionalProperties: {type: object}
