"""Everything that `compare` can try, by name: the learners here, and every way of sharing."""

import pkgutil
from functools import cache
from importlib import import_module

from biaslearn import methods, plugins
from biaslearn.errors import InputError
from biaslearn.tabular.learners.base import Learner

# Simplest first, which is also how ties are broken.
DEFAULTS = (
    "mean",
    "linear",
    "extra_trees",
    "boosting",
    "separate",
    "mixed_model",
    "pooled_linear",
    "pooled_extra_trees",
    "joint_extra_trees",
    "stacking",
    "mixed_boosting",
    "pooled_boosting",
    "pooled",
    "shared_layers",
    "private_path",
    "family_discovery",
    "affine_manifold",
)
_NOT_QUICK = ("pooled", "private_path", "family_discovery")
_ONLY_LONG, _ONLY_WIDE = ("pooled_extra_trees", "mixed_boosting"), ("joint_extra_trees", "stacking")
CONTROL, LAST_VALUE = "shrunk_mean", "last_value"
_POOLED = "pooled_"
# The verdict needs the first three, and the results list the others beside the methods.
_RESERVED = (
    *("mean", CONTROL, LAST_VALUE, "separate_blend", "sharing_blend", "ensemble"),
    *("best_separate", "best_sharing", "recommended"),
)
# These wrap a way of sharing or a user's estimator, and import much that most runs never use.
_WRAPPERS = ("nets", "net_training", "own")


@cache
def _built_in() -> dict[str, type[Learner]]:
    """Every subclass of `Learner` that has a name, in any file of this folder."""
    files = [one.name for one in pkgutil.iter_modules(__path__) if one.name not in _WRAPPERS]
    found = {
        value
        for file in files
        for value in vars(import_module(f"{__name__}.{file}")).values()
        if isinstance(value, type) and issubclass(value, Learner) and "name" in vars(value)
    }
    ordered = sorted(found, key=lambda learner: (learner.side, learner.name))
    return {learner.name: learner for learner in ordered}


def names() -> list[str]:
    return list(dict.fromkeys([*DEFAULTS, *_built_in(), *methods.names(), *own_names()]))


def defaults(wide: bool, quick: bool) -> list[str]:
    left_out = {*(_ONLY_LONG if wide else _ONLY_WIDE), *(_NOT_QUICK if quick else ())}
    return [name for name in DEFAULTS if name not in left_out]


def own_names() -> list[str]:
    """The two methods that each of the user's estimators gives."""
    plugged_in = [name for name in methods.names() if name not in methods.BUILT_IN]
    found: list[str] = []
    for estimator in plugins.plugin_estimators():
        for name in (estimator, f"{_POOLED}{estimator}"):
            if name in (*_RESERVED, *plugged_in, *found):
                raise InputError(f"the estimator {estimator!r} needs another name: {name} is taken")
            found.append(name)
    return found


def get(name: str) -> Learner:
    """A user's own estimator or method takes the place of a learner that has the same name."""
    if name in own_names():
        own, given = import_module(f"{__name__}.own"), plugins.plugin_estimators()
        if name in given:
            return own.OwnEstimator(name, given[name])
        return own.PooledOwnEstimator(name, given[name.removeprefix(_POOLED)])
    if name in methods.names():
        if name in _RESERVED:
            raise InputError(f"methods: {name!r} is built in, so a plug-in needs another name")
        return import_module(f"{__name__}.nets").learner_of(methods.get(name))
    if name not in _built_in():
        raise InputError(
            f"methods: no method is named {name!r}; there are {', '.join(names())}. "
            "Load one of your own with --plugin FILE"
        )
    return _built_in()[name]()
