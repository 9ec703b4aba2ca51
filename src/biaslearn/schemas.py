"""Checks a config against a strict JSON Schema, with messages that name the key."""

import copy
import math
import re
from collections.abc import Mapping
from typing import Any

from jsonschema import Draft202012Validator, ValidationError, validators
from jsonschema.exceptions import best_match

from biaslearn.errors import InputError
from biaslearn.messages import suggestion

# YAML 1.1 reads 1e-3 as text, since it has no decimal point.
_EXPONENT = re.compile(r"[+-]?\d+(\.\d*)?[eE][+-]?\d+")
_Validator = validators.extend(
    Draft202012Validator,
    type_checker=Draft202012Validator.TYPE_CHECKER.redefine_many(
        {
            "integer": lambda _, value: type(value) is int,
            "number": lambda _, value: type(value) in (int, float) and math.isfinite(value),
        }
    ),
)


def checked(value: Any, schema: Mapping[str, Any], at: str = "") -> Any:
    """A valid copy of `value` with the schema's defaults filled in. `at` is its own key."""
    value = _filled(value, schema)
    errors = list(_Validator(schema).iter_errors(value))
    # A misspelt key also leaves a required one missing; the spelling is the thing to report.
    unknown = [error for error in errors if error.validator == "additionalProperties"]
    if error := best_match(unknown or errors):
        raise InputError(_explain(error, at))
    return value


def _filled(value: Any, schema: Any) -> Any:
    schema = schema if isinstance(schema, Mapping) else {}
    if isinstance(value, Mapping):
        properties, other = schema.get("properties", {}), schema.get("additionalProperties")
        defaults = {key: part["default"] for key, part in properties.items() if "default" in part}
        merged = defaults | {str(key): part for key, part in value.items()}
        return {key: _filled(part, properties.get(key, other)) for key, part in merged.items()}
    if isinstance(value, list | tuple):
        return [_filled(item, schema.get("items")) for item in value]
    if isinstance(value, str) and "number" in schema.get("type", "") and _EXPONENT.fullmatch(value):
        return float(value)
    return copy.deepcopy(value)


def _explain(error: ValidationError, at: str) -> str:
    key = at + "".join(f"[{p}]" if isinstance(p, int) else f".{p}" for p in error.absolute_path)
    schema: Any = error.schema
    instance: Any = error.instance
    if error.validator == "additionalProperties":
        known = schema.get("properties", {})
        name = next(name for name in instance if name not in known)
        return f"{key}.{name}: unknown key; {suggestion(name, known)}".lstrip(".")
    causes = {"minItems": "is empty", "uniqueItems": "lists a value twice"}
    cause = error.message
    if error.validator == "uniqueItems" or instance == []:
        cause = causes.get(str(error.validator), cause)
    return f"{key.lstrip('.')}: {cause}" if key else cause
