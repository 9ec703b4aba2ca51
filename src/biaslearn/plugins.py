"""The user's own methods, families of tasks and estimators, from plug-in files or entry points."""

import importlib.util
import os
import re
import sys
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from functools import cache
from importlib.metadata import EntryPoint, entry_points
from pathlib import Path
from traceback import extract_tb
from typing import Any, Generic, NamedTuple, TypeVar

from biaslearn.errors import InputError

# Plug-in files reach jobs through the environment, never through a study file or a saved model.
PLUGINS_VARIABLE = "BIASLEARN_PLUGINS"
NAME_PATTERN = "^[a-z][a-z0-9_]*$"

Base = TypeVar("Base")


class PluginEstimator(NamedTuple):
    """An entry of a plug-in's `ESTIMATORS`."""

    name: str
    estimator: Any
    file: str


class _PluginFile(NamedTuple):
    classes: list[Any]
    estimators: list[PluginEstimator]


@dataclass(frozen=True)
class Registry(Generic[Base]):
    """Finds the subclasses of `base` by name: built in, in a plug-in file, or at an entry point.

    Attributes:
        noun: what messages call one of them.
        package: holds the built-in ones, and is the name of the group of entry points.
        built_in: the `module:Class` of each name, within `package`.
        replaceable: built-in names that the user's own class may take.
    """

    base: type[Base]
    noun: str
    package: str
    built_in: Mapping[str, str]
    replaceable: Collection[str] = ()

    def names(self) -> list[str]:
        return list({**self.built_in, **self._in_files(), **_entry_points(self.package)})

    def get(self, name: str) -> type[Base]:
        in_files, installed = self._in_files(), _entry_points(self.package)
        if name in in_files:
            return in_files[name]
        if name in installed and not self._is_reserved(name):
            return self._at_entry_point(installed[name])
        if name in self.built_in:
            module, attribute = self.built_in[name].split(":")
            return getattr(importlib.import_module(f"{self.package}.{module}"), attribute)
        raise InputError(
            f"no {self.noun} is named {name!r}; there are {', '.join(self.names())}. "
            "Load one of your own with --plugin FILE"
        )

    def _is_reserved(self, name: str) -> bool:
        return name in self.built_in and name not in self.replaceable

    def _in_files(self) -> dict[str, type[Base]]:
        found: dict[str, type[Base]] = {}
        for path in plugin_paths():
            for own in _load(path).classes:
                name = own.name
                if not issubclass(own, self.base):
                    continue
                if self._is_reserved(name):
                    raise InputError(f"{path}: the name {name!r} must be new, and is built in")
                if found.setdefault(name, own) is not own:
                    raise InputError(f"{path}: another {self.noun} has the name {name!r}")
        return found

    def _at_entry_point(self, point: EntryPoint) -> type[Base]:
        try:
            own = point.load()
        except Exception as error:
            raise InputError(f"entry point {point.value}: cannot be loaded: {error!r}") from None
        if not (isinstance(own, type) and issubclass(own, self.base)):
            raise InputError(
                f"entry point {point.value}: is not a subclass of biaslearn.{self.base.__name__}"
            )
        return own


def use_plugins(files: Iterable[Path]) -> None:
    """Make what these files define known to this process and to the jobs that it starts."""
    paths = [str(file.resolve()) for file in files]
    for path in paths:
        if os.pathsep in path:
            raise InputError(f"{path}: a plug-in's path cannot contain {os.pathsep!r}")
        _load(path)
    if paths:
        os.environ[PLUGINS_VARIABLE] = os.pathsep.join(dict.fromkeys([*plugin_paths(), *paths]))


def plugin_paths() -> list[str]:
    return [path for path in os.environ.get(PLUGINS_VARIABLE, "").split(os.pathsep) if path]


def plugin_estimators() -> dict[str, PluginEstimator]:
    found: dict[str, PluginEstimator] = {}
    for path in plugin_paths():
        for one in _load(path).estimators:
            if found.setdefault(one.name, one) is not one:
                raise InputError(f"{path}: another plug-in has the estimator name {one.name!r}")
    return found


def check_estimators(estimators: Any, place: str) -> None:
    if not isinstance(estimators, Mapping):
        raise InputError(f"{place}: must be a dict from names to scikit-learn estimators")
    for name, estimator in estimators.items():
        _check_name(name, place)
        needed = ("fit", "predict", "get_params")
        if isinstance(estimator, type) or not all(hasattr(estimator, one) for one in needed):
            raise InputError(
                f"{place}: {name!r} must be a scikit-learn estimator, such as Ridge(), with "
                "fit, predict and get_params"
            )


def place_of(error: BaseException, path: str) -> str:
    """The file, with the last of its lines that the error passed through."""
    frames = [frame for frame in extract_tb(error.__traceback__) if frame.filename == path]
    return f"{path}, line {frames[-1].lineno}" if frames else path


def _check_name(name: Any, place: str) -> None:
    if not (isinstance(name, str) and re.fullmatch(NAME_PATTERN, name)):
        raise InputError(
            f"{place}: the name {name!r} must be made of lower-case letters, digits and underscores"
        )


@cache
def _entry_points(group: str) -> dict[str, EntryPoint]:
    return {point.name: point for point in entry_points(group=group)}


def _load(path: str) -> _PluginFile:
    """A notebook may outlast an edit to a plug-in, which is then run again."""
    return _run(path, Path(path).stat().st_mtime_ns if Path(path).is_file() else 0)


@cache
def _run(path: str, changed_at: int) -> _PluginFile:
    module_name = f"biaslearn_plugin_{abs(hash(path))}"
    spec = importlib.util.spec_from_file_location(module_name, path)
    if not Path(path).is_file() or spec is None or spec.loader is None:
        raise InputError(f"{path}: a plug-in must be an existing Python file that ends in .py")
    module = sys.modules[module_name] = importlib.util.module_from_spec(spec)
    try:
        spec.loader.exec_module(module)
    except Exception as error:
        raise InputError(f"{place_of(error, path)}: {type(error).__name__}: {error}") from None
    classes = [value for value in vars(module).values() if _is_offered(value, module_name)]
    for own in classes:
        _check_name(own.name, path)
    check_estimators(estimators := vars(module).get("ESTIMATORS", {}), f"{path}: ESTIMATORS")
    if not classes and not estimators:
        raise InputError(
            f"{path}: defines no subclass of biaslearn.Method or biaslearn.TaskFamily that has a "
            "name, and no ESTIMATORS"
        )
    given = [PluginEstimator(name, estimator, path) for name, estimator in estimators.items()]
    return _PluginFile(classes, given)


def _is_offered(value: Any, module_name: str) -> bool:
    """Whether the plug-in itself defines this class, names it, and derives it from one of ours."""
    return (
        isinstance(value, type)
        and value.__module__ == module_name
        and "name" in vars(value)
        and any(base.__module__.startswith("biaslearn.") for base in value.__mro__)
    )
