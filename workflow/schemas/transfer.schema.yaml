# Learning curves of a new task. workflow/studies/transfer.yaml explains each key.
type: object
additionalProperties: false
required: [seed, n_sources, n_new, source_size, train_sizes, design, claims]
properties:
  # The report's title.
  title: {type: string, default: Transfer to a new task}
  # Decides every random draw.
  seed: {type: integer, minimum: 0}
  # The tasks that train together first, and whose shared part is then frozen.
  n_sources: {type: integer, minimum: 2}
  # The new tasks that then learn alone, for each group of sources.
  n_new: &count {type: integer, minimum: 1}
  # The training examples of each source task.
  source_size: *count
  # The new task's training examples. It gets as many again for validation.
  train_sizes: {type: array, minItems: 1, uniqueItems: true, items: *count}
  # Changes to config.yaml, checked against boolean.schema.yaml.
  design: {type: object}
  # Checked against claims.schema.yaml.
  claims: {type: array}
