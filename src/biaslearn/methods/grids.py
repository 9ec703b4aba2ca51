"""The JSON Schema of a method's grid, and the parts that several grids have in common."""

from typing import Any

from biaslearn.methods.base import Method

COUNT = {"type": "integer", "minimum": 1}
COUNTS = {"type": "array", "minItems": 1, "uniqueItems": True, "items": COUNT}
AMOUNTS = COUNTS | {"items": {"type": "number", "minimum": 0}}

# The paper's grid has hundreds of candidates for a table with many columns.
SMALL_MANIFOLDS = {"dimensions": [2, 8], "lambdas": [1e-3, 0.1]}


def _like(default: Any) -> dict[str, Any]:
    if isinstance(default, list | tuple):
        kinds = {type(item) for item in default}
        example = 0.0 if kinds == {int, float} else default[0] if len(kinds) == 1 else None
        return {"type": "array", "minItems": 1, "items": _like(example)}
    names = {bool: "boolean", int: "integer", float: "number", str: "string"}
    return {"type": names[type(default)]} if type(default) in names else {}


def grid_schema(method: Method) -> dict[str, Any]:
    """A key with no schema of its own must be like its default."""
    properties = {
        key: {**method.grid_schema.get(key, _like(default)), "default": default}
        for key, default in method.grid.items()
    }
    return {"type": "object", "additionalProperties": False, "properties": properties}
