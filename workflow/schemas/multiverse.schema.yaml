# The paper's study under combinations of three to seven factors. Every `design`, and each of
# `specifications`, holds changes to config.yaml; together they are checked against boolean.schema.yaml.
type: object
additionalProperties: false
required: [seeds, factors]
properties:
  # One for each combination, unless the study is `paired`. Three factors give 8 combinations, and more give 16.
  seeds: {type: array, minItems: 1, maxItems: 32, uniqueItems: true, items: {type: integer, minimum: 0}}
  # Every combination runs on every seed, so that a factor's levels are compared on the same data.
  paired: {type: boolean, default: false}
  # Changes to config.yaml, for every specification.
  design: &design {type: object, default: {}}
  # The open choices, each with a `name` and two `levels`.
  factors:
    type: array
    minItems: 3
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
  specifications: {type: [array, "null"], items: {type: object}, default: null}
