# The paper's study, once for each seed.
type: object
additionalProperties: false
required: [seeds]
properties:
  # The study runs once on each.
  seeds: {type: array, minItems: 2, maxItems: 1000, uniqueItems: true, items: {type: integer, minimum: 0}}
  # Changes to config.yaml, checked against boolean.schema.yaml.
  design: {type: object, default: {}}
  # The design was picked for its closeness to the published results. Every result then says so.
  chosen_to_match: {type: boolean, default: false}
