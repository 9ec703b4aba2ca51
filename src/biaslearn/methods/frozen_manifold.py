"""Transfer from a frozen manifold: θ and β come from other tasks, and a new task learns only α."""

from collections.abc import Mapping
from typing import Any, ClassVar

from biaslearn.methods.affine_manifold import AffineManifold
from biaslearn.methods.grids import SMALL_MANIFOLDS
from biaslearn.methods.transfer import Transfer


class FrozenManifold(Transfer):
    name = "frozen_manifold"
    summary = "nets placed on a manifold that other tasks have learned"
    grid: ClassVar[Mapping[str, Any]] = {**AffineManifold.grid, **SMALL_MANIFOLDS}
    grid_schema = AffineManifold.grid_schema
    source = AffineManifold()
    private = "alpha"
