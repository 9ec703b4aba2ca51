"""The ways of sharing, found by name: built in, from an entry point, or from a plug-in file."""

from biaslearn.methods.base import Method
from biaslearn.plugins import Registry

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
    "pcgrad": "pcgrad:PCGrad",
    "uncertainty_weighting": "uncertainty_weighting:UncertaintyWeighting",
    "cross_stitch": "cross_stitch:CrossStitch",
    "mmoe": "mmoe:MMoE",
    "reptile": "reptile:Reptile",
}
# These are published methods, so a user may well have a plug-in of the same name. Theirs is used.
_REPLACEABLE = ("pcgrad", "uncertainty_weighting", "cross_stitch", "mmoe", "reptile")

_REGISTRY = Registry(Method, "method", __name__, BUILT_IN, _REPLACEABLE)


def names() -> list[str]:
    return _REGISTRY.names()


def get(name: str) -> Method:
    return _REGISTRY.get(name)()
