"""Keeps users' pickles loading. A pickle names the module of each class, and some have moved.

A class that an estimator holds keeps its name. To move one, add its released module here.
"""

import sys
from collections.abc import Sequence
from importlib import import_module
from importlib.machinery import ModuleSpec
from types import ModuleType

MOVED = {
    f"biaslearn.{released}": f"biaslearn.{current}"
    for released, current in {
        "compare.examples": "tabular.examples",
        "compare.learners.base": "tabular.learners.base",
        "compare.models": "tabular.models",
        "compare.trees": "tabular.trees",
        "data.problem.options": "data.options",
        "data.reading.options": "data.reading.dialect",
        "ensembles.calibration": "algorithms.ensembles.calibration",
        "ensembles.compression": "algorithms.ensembles.compression",
        "ensembles.estimators": "estimators.ensembles",
        "ensembles.library": "algorithms.ensembles.library",
        "ensembles.mimic": "algorithms.ensembles.mimic",
        "ensembles.selection": "algorithms.ensembles.selection",
        "ensembles.synthetic": "algorithms.ensembles.synthetic",
        "neighbours.estimators": "estimators.neighbours",
        "neighbours.model": "algorithms.neighbours.model",
        "structure.learn": "algorithms.bayes_nets.learn",
    }.items()
}


class _Forwarder:
    """Makes a stand-in for each released module, and an empty package for its parents."""

    def find_spec(
        self, name: str, path: Sequence[str] | None = None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        is_parent = any(released.startswith(f"{name}.") for released in MOVED)
        if not (is_parent or name in MOVED):
            return None
        # Importing importlib.abc for a base class would slow every command's start.
        return ModuleSpec(name, self, is_package=is_parent)  # type: ignore[arg-type]

    def create_module(self, spec: ModuleSpec) -> None:
        """Python makes the module."""

    def exec_module(self, module: ModuleType) -> None:
        if module.__name__ in MOVED:
            current = vars(import_module(MOVED[module.__name__]))
            vars(module).update({k: v for k, v in current.items() if not k.startswith("__")})


def install() -> None:
    # Last in line, so it is asked only for modules that have no file.
    sys.meta_path.append(_Forwarder())
