"""The families of tasks, found by name: built in, from an entry point, or from a plug-in file."""

from biaslearn.families.base import TaskFamily
from biaslearn.plugins import Registry

BOOLEAN = "boolean"
BUILT_IN = {BOOLEAN: "boolean:BooleanFunctions", "waves": "waves:Waves"}
_REGISTRY = Registry(TaskFamily, "family", __name__, BUILT_IN, replaceable=["waves"])


def get(name: str) -> type[TaskFamily]:
    return _REGISTRY.get(name)
