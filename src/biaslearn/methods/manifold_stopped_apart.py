"""The affine manifold, with each task kept at its own best epoch while the others train on."""

from collections.abc import Mapping
from typing import Any, ClassVar

from biaslearn.methods.affine_manifold import AffineManifold
from biaslearn.methods.grids import SMALL_MANIFOLDS


class ManifoldStoppedApart(AffineManifold):
    name = "manifold_stopped_apart"
    summary = "nets on an affine manifold, each stopped at its own best epoch"
    grid: ClassVar[Mapping[str, Any]] = {**AffineManifold.grid, **SMALL_MANIFOLDS}
    stops_tasks_apart = True
