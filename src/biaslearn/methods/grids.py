"""The JSON Schema of a method's grid, so that a plug-in's keys are checked like any other's."""

from typing import Any

from biaslearn.methods.base import Method


def _like(default: Any) -> dict[str, Any]:
    if isinstance(default, list | tuple):
        kinds = {type(item) for item in default}
        example = 0.0 if kinds == {int, float} else default[0] if len(kinds) == 1 else None
        return {"type": "array", "minItems": 1, "items": _like(example)}
    names = {bool: "boolean", int: "integer", float: "number", str: "string"}
    return {"type": names[type(default)]} if type(default) in names else {}


def grid_schema(method: Method) -> dict[str, Any]:
    properties = {
        key: {**method.grid_schema.get(key, _like(default)), "default": default}
        for key, default in method.grid.items()
    }
    return {"type": "object", "additionalProperties": False, "properties": properties}
