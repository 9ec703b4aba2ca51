# Several studies of the paper's design, with claims of their own.
type: object
additionalProperties: false
required: [seed, parts, claims]
properties:
  # The report's title.
  title: {type: string, default: Contrasts between methods}
  # Decides every random draw.
  seed: {type: integer, minimum: 0}
  # Changes to config.yaml for every part, checked against boolean.schema.yaml.
  design: &design {type: object, default: {}}
  # The studies, each with a `name` and its own `design`.
  parts:
    type: array
    minItems: 1
    maxItems: 100
    items:
      type: object
      additionalProperties: false
      required: [name]
      properties:
        name: {type: string, pattern: "^[a-z][a-z0-9_]*$"}
        about: {type: string, default: ""}
        # Further changes, for this part.
        design: *design
        # Repeats the part on each of these, in place of its seed. Tests are then paired over them.
        seeds: {type: array, minItems: 2, maxItems: 100, uniqueItems: true, items: {type: integer, minimum: 0}}
        # Adds a control of this name with no net: the label of the nearest training example along
        # the direction from which common_subspace starts.
        subspace_neighbour: {type: boolean, default: false}
  # Checked against claims.schema.yaml.
  claims: {type: array}
