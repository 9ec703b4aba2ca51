# Learning curves of a new task. workflow/studies/transfer.yaml explains each key.
type: object
additionalProperties: false
required: [seed, n_sources, n_new, source_size, train_sizes, design, claims]
properties:
  title: {type: string, default: Transfer to a new task}
  seed: {type: integer, minimum: 0}
  n_sources: {type: integer, minimum: 2}
  n_new: &count {type: integer, minimum: 1}
  source_size: *count
  train_sizes: {type: array, minItems: 1, uniqueItems: true, items: *count}
  # Changes to config.yaml, checked against boolean.schema.yaml.
  design: {type: object}
  # Checked against claims.schema.yaml.
  claims: {type: array}
