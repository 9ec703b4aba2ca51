"""The ways of sharing, found by name: built in, from an entry point, or from a plug-in file."""

import importlib.util
import os
import re
import sys
from collections.abc import Iterable, Mapping
from functools import cache
from importlib.metadata import EntryPoint, entry_points
from pathlib import Path
from traceback import extract_tb
from typing import Any, NamedTuple

from biaslearn.errors import InputError
from biaslearn.methods.base import Method

ENTRY_POINT_GROUP = "biaslearn.methods"
# Plug-in files reach jobs through the environment, never through a study file or a saved model.
PLUGINS_VARIABLE = "BIASLEARN_PLUGINS"
NAME_PATTERN = "^[a-z][a-z0-9_]*$"

BUILT_IN = {
    "separate": "separate:Separate",
    "shared_layers": "shared_layers:SharedLayers",
    "family_discovery": "family_discovery:FamilyDiscovery",
    "affine_manifold": "affine_manifold:AffineManifold",
    "pooled": "pooled:Pooled",
    "private_path": "private_path:PrivatePath",
    "common_start": "common_start:CommonStart",
    "random_manifold": "random_manifold:RandomManifold",
    "shared_last_layers": "shared_last_layers:SharedLastLayers",
    "manifold_stopped_apart": "manifold_stopped_apart:ManifoldStoppedApart",
    "curved_manifold": "curved_manifold:CurvedManifold",
    "manifold_mixture": "manifold_mixture:ManifoldMixture",
    "family_mixture": "family_mixture:FamilyMixture",
    "frozen_manifold": "frozen_manifold:FrozenManifold",
    "frozen_layers": "frozen_layers:FrozenLayers",
    "common_subspace": "common_subspace:CommonSubspace",
}


class PluginEstimator(NamedTuple):
    """An entry of a plug-in's `ESTIMATORS`."""

    name: str
    estimator: Any
    file: str


class _Plugin(NamedTuple):
    methods: list[type[Method]]
    estimators: list[PluginEstimator]


def use_plugins(files: Iterable[Path]) -> None:
    """Make the methods in these files known to this process and to the jobs that it starts."""
    paths = [str(file.resolve()) for file in files]
    for path in paths:
        if os.pathsep in path:
            raise InputError(f"{path}: a plug-in's path cannot contain {os.pathsep!r}")
        _load_plugin(path)
    if paths:
        os.environ[PLUGINS_VARIABLE] = os.pathsep.join(dict.fromkeys([*_plugin_paths(), *paths]))


def names() -> list[str]:
    return list(dict.fromkeys([*BUILT_IN, *_from_plugins(), *_entry_points()]))


def get(name: str) -> Method:
    if name in BUILT_IN:
        module, attribute = BUILT_IN[name].split(":")
        return getattr(importlib.import_module(f"{__name__}.{module}"), attribute)()
    if name in _from_plugins():
        return _from_plugins()[name]()
    if name in _entry_points():
        return _load_entry_point(_entry_points()[name])()
    raise InputError(
        f"no method is named {name!r}; there are {', '.join(names())}. "
        "Load one of your own with --plugin FILE"
    )


def plugin_estimators() -> dict[str, PluginEstimator]:
    found: dict[str, PluginEstimator] = {}
    for path in _plugin_paths():
        for one in _load_plugin(path).estimators:
            if found.setdefault(one.name, one) is not one:
                raise InputError(f"{path}: another plug-in has the estimator name {one.name!r}")
    return found


def check_estimators(estimators: Any, place: str) -> None:
    if not isinstance(estimators, Mapping):
        raise InputError(f"{place}: must be a dict from names to scikit-learn estimators")
    for name, estimator in estimators.items():
        if not (isinstance(name, str) and re.fullmatch(NAME_PATTERN, name)):
            raise InputError(
                f"{place}: the name {name!r} must be made of lower-case letters, digits and "
                "underscores"
            )
        needed = ("fit", "predict", "get_params")
        if isinstance(estimator, type) or not all(hasattr(estimator, one) for one in needed):
            raise InputError(
                f"{place}: {name!r} must be a scikit-learn estimator, such as Ridge(), with "
                "fit, predict and get_params"
            )


def _plugin_paths() -> list[str]:
    return [path for path in os.environ.get(PLUGINS_VARIABLE, "").split(os.pathsep) if path]


def _from_plugins() -> dict[str, type[Method]]:
    found: dict[str, type[Method]] = {}
    for path in _plugin_paths():
        for method in _load_plugin(path).methods:
            if found.setdefault(method.name, method) is not method:
                raise InputError(f"{path}: another plug-in has the method name {method.name!r}")
    return found


@cache
def _entry_points() -> dict[str, EntryPoint]:
    return {point.name: point for point in entry_points(group=ENTRY_POINT_GROUP)}


def _load_entry_point(point: EntryPoint) -> type[Method]:
    try:
        method = point.load()
    except Exception as error:
        raise InputError(f"entry point {point.value}: cannot be loaded: {error!r}") from None
    if not (isinstance(method, type) and issubclass(method, Method)):
        raise InputError(f"entry point {point.value}: is not a subclass of biaslearn.Method")
    return method


@cache
def _load_plugin(path: str) -> _Plugin:
    module_name = f"biaslearn_plugin_{abs(hash(path))}"
    spec = importlib.util.spec_from_file_location(module_name, path)
    if not Path(path).is_file() or spec is None or spec.loader is None:
        raise InputError(f"{path}: a plug-in must be an existing Python file that ends in .py")
    module = sys.modules[module_name] = importlib.util.module_from_spec(spec)
    try:
        spec.loader.exec_module(module)
    except Exception as error:
        frames = [frame for frame in extract_tb(error.__traceback__) if frame.filename == path]
        place = f"{path}, line {frames[-1].lineno}" if frames else path
        raise InputError(f"{place}: {type(error).__name__}: {error}") from None
    methods = [
        value
        for value in vars(module).values()
        if isinstance(value, type)
        and issubclass(value, Method)
        and value.__module__ == module_name
        and "name" in vars(value)
    ]
    check_estimators(estimators := vars(module).get("ESTIMATORS", {}), f"{path}: ESTIMATORS")
    if not methods and not estimators:
        raise InputError(
            f"{path}: defines no subclass of biaslearn.Method that has a name, and no ESTIMATORS"
        )
    for method in methods:
        if method.name in BUILT_IN or not re.fullmatch(NAME_PATTERN, str(method.name)):
            raise InputError(
                f"{path}: the name {method.name!r} must be new, and made of lower-case letters, "
                "digits and underscores"
            )
    return _Plugin(methods, [PluginEstimator(name, one, path) for name, one in estimators.items()])
