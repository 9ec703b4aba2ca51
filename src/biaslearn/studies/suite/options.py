"""A suite's keys: a list of tables, and any option of `compare`, for all tables or for one."""

from typing import Any

from biaslearn.studies.table.options import CompareOptions

_MAX_TABLES = 1000


def schema() -> dict[str, Any]:
    """The options check their own values, as they do in Python, and have no default here."""
    options = {one.name: {"description": one.help} for one in CompareOptions.all_options()}
    own = {
        "name": {
            "description": "names the table's folder",
            "type": "string",
            "pattern": "^[A-Za-z0-9_][A-Za-z0-9_.-]{0,79}$",
        },
        "data": {"description": "the table's file", "type": "string", "minLength": 1},
    }
    table = {
        "type": "object",
        "additionalProperties": False,
        "required": list(own),
        "properties": own | options,
    }
    tables = {"type": "array", "minItems": 1, "maxItems": _MAX_TABLES, "items": table}
    tables["description"] = "each with its `name`, its `data` file, and any options of its own"
    return {"type": "object", "required": ["tables"], "properties": {"tables": tables, **options}}
