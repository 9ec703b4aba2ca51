"""Everything that `compare` can try, by name: the learners here, and every way of sharing."""

from importlib import import_module

from biaslearn import methods, plugins
from biaslearn.errors import InputError
from biaslearn.tabular.learners.base import Learner

LEARNERS = {
    "mean": "biaslearn.tabular.learners.means:Mean",
    "shrunk_mean": "biaslearn.tabular.learners.means:ShrunkMean",
    "last_value": "biaslearn.tabular.learners.last_value:LastValue",
    "linear": "biaslearn.tabular.learners.linear:Linear",
    "pooled_linear": "biaslearn.tabular.learners.linear:PooledLinear",
    "mixed_model": "biaslearn.tabular.learners.linear:Mixed",
    "extra_trees": "biaslearn.tabular.learners.extra_trees:ExtraTrees",
    "pooled_extra_trees": "biaslearn.tabular.learners.extra_trees:PooledExtraTrees",
    "joint_extra_trees": "biaslearn.tabular.learners.extra_trees:JointExtraTrees",
    "stacking": "biaslearn.tabular.learners.stacking:Stacking",
    "mixed_boosting": "biaslearn.tabular.learners.boosting:MixedBoosting",
    "boosting": "biaslearn.tabular.learners.boosting:Boosting",
    "pooled_boosting": "biaslearn.tabular.learners.boosting:PooledBoosting",
    "separate_neighbours": "biaslearn.tabular.learners.neighbours:SeparateMetrics",
    "neighbours": "biaslearn.tabular.learners.neighbours:SharedMetric",
}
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
# Version 0.1 left these names free, so a user's own method or estimator may take their place.
_REPLACEABLE = {"extra_trees", "mixed_model", *_ONLY_LONG, *_ONLY_WIDE}
CONTROL, LAST_VALUE = "shrunk_mean", "last_value"
_POOLED = "pooled_"
# The results list these beside the methods.
_RESERVED = (
    *("separate_blend", "sharing_blend", "ensemble"),
    *("best_separate", "best_sharing", "recommended"),
)


def names() -> list[str]:
    return list(dict.fromkeys([*DEFAULTS, *LEARNERS, *methods.names(), *own_names()]))


def defaults(wide: bool, quick: bool) -> list[str]:
    left_out = {*(_ONLY_LONG if wide else _ONLY_WIDE), *(_NOT_QUICK if quick else ())}
    return [name for name in DEFAULTS if name not in left_out]


def own_names() -> list[str]:
    """The two methods that each of the user's estimators gives."""
    taken, found = {*(LEARNERS.keys() - _REPLACEABLE), *methods.names(), *_RESERVED}, []
    for estimator in plugins.plugin_estimators():
        for name in (estimator, f"{_POOLED}{estimator}"):
            if name in taken or name in found:
                raise InputError(f"the estimator {estimator!r} needs another name: {name} is taken")
            found.append(name)
    return found


def get(name: str) -> Learner:
    if name in own_names():
        own, given = import_module(f"{__name__}.own"), plugins.plugin_estimators()
        if name in given:
            return own.OwnEstimator(name, given[name])
        return own.PooledOwnEstimator(name, given[name.removeprefix(_POOLED)])
    if name in LEARNERS and not (name in _REPLACEABLE and name in methods.names()):
        if name in methods.names():
            raise InputError(f"methods: {name!r} is built in, so a plug-in needs another name")
        module, attribute = LEARNERS[name].split(":")
        return getattr(import_module(module), attribute)()
    if name not in methods.names():
        raise InputError(
            f"methods: no method is named {name!r}; there are {', '.join(names())}. "
            "Load one of your own with --plugin FILE"
        )
    return import_module(f"{__name__}.nets").learner_of(methods.get(name))
