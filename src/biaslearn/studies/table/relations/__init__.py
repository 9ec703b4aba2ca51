"""How a table's tasks are related: their similarity and, on request, which helps which."""

from collections.abc import Callable
from importlib import import_module

from biaslearn.files import Arrays

RELATIONS = {
    "similarity": "biaslearn.studies.table.relations.similarity",
    "transfer": "biaslearn.studies.table.relations.pairwise",
}


def function_of(relation: str) -> Callable[..., Arrays]:
    """What computes such a batch. It is imported by name, so that no other batch depends on it."""
    return import_module(RELATIONS[relation]).compute
