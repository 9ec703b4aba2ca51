# The paper's study under 16 combinations of four to seven factors. Every `design`, and each of
# `specifications`, holds changes to config.yaml; together they are checked against boolean.schema.yaml.
type: object
additionalProperties: false
required: [seeds, factors]
properties:
  # One for each specification.
  seeds: {type: array, minItems: 16, maxItems: 16, uniqueItems: true, items: {type: integer, minimum: 0}}
  # Changes to config.yaml, for every specification.
  design: &design {type: object, default: {}}
  # The open choices, each with a `name` and two `levels`.
  factors:
    type: array
    minItems: 4
    maxItems: 7
    items:
      type: object
      additionalProperties: false
      required: [name, levels]
      properties:
        name: &name {type: string, pattern: "^[a-z][a-z0-9_]*$"}
        levels:
          type: array
          minItems: 2
          maxItems: 2
          items:
            type: object
            additionalProperties: false
            required: [name]
            properties: {name: *name, design: *design}
  # The last changes to each specification, such as those that a pilot settles.
  specifications: {type: [array, "null"], minItems: 16, maxItems: 16, items: {type: object}, default: null}
