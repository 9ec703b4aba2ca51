"""Schemas and defaults that several methods' grids have in common."""

COUNT = {"type": "integer", "minimum": 1}
COUNTS = {"type": "array", "minItems": 1, "uniqueItems": True, "items": COUNT}
AMOUNTS = COUNTS | {"items": {"type": "number", "minimum": 0}}

# The paper's grid has hundreds of candidates for a table with many columns.
SMALL_MANIFOLDS = {"dimensions": [2, 8], "lambdas": [1e-3, 0.1]}
