"""Does training related tasks together beat training them apart, and by which way of sharing?

Only the names exported here are public (see docs/python.md); every module is private.
"""

from importlib import import_module
from typing import Any

__version__ = "0.1.0"

# Each name is imported on first use, so that the command line starts at once.
_PUBLIC = {
    "InputError": "errors",
    "EnsembleSelectionClassifier": "ensembles.estimators",
    "EnsembleSelectionRegressor": "ensembles.estimators",
    "Mimic": "ensembles.compression",
    "Selection": "ensembles.selection",
    "compress": "ensembles.compression",
    "munge": "ensembles.synthetic",
    "select_ensemble": "ensembles.selection",
    "LearnedStructure": "structure.learn",
    "Method": "methods.base",
    "MultiTaskKNNClassifier": "neighbours.estimators",
    "MultiTaskKNNRegressor": "neighbours.estimators",
    "MultiTaskClassifier": "estimators.classifier",
    "MultiTaskRegressor": "estimators.regressor",
    "Network": "training.network",
    "learn_structure": "structure.learn",
}
__all__ = sorted(_PUBLIC)


def __getattr__(name: str) -> Any:
    if name not in _PUBLIC:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_PUBLIC[name]}"), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
