"""Claims 6 to 12, about what the methods choose. Their rules are worded in `rules`."""

import numpy as np
import pandas as pd
from scipy.special import bdtrc

from biaslearn.stats.paired import paired_t
from biaslearn.stats.result import ALPHA
from biaslearn.studies.paper.claims.study_data import (
    CHOICE,
    Finding,
    NotAddressedError,
    StudyData,
    architectures_of,
    grid_of,
    hidden_sizes,
)
from biaslearn.studies.paper.published import FAMILY, MANIFOLD, SHARED

_DEEP = 2
_NARROW = 6
_MIN_CHOICES = 30
_LARGE_EIGENVALUE = 0.1
_SATURATED = 0.1
_LARGE_LAMBDA = 0.1
_SIZES = ["train_size", "combination_size"]


def deep_and_narrow(data: StudyData) -> Finding:
    def fits(hidden: list[int]) -> bool:
        return len(hidden) >= _DEEP and max(hidden) <= _NARROW

    chosen = data.choices(SHARED)["architecture"].map(hidden_sizes).map(fits)
    # An architecture is a candidate once for each number of layers that it can share.
    grid = pd.DataFrame(
        {"train_size": size, "fits": fits(net)}
        for size, nets in enumerate(architectures_of(data.config, SHARED))
        for net in nets
        for _ in range(len(net) + 1)
    )
    return _mostly(chosen, _blind_share(grid["fits"], "architectures", grid))


def shares_everything(data: StudyData) -> Finding:
    chosen = data.choices(SHARED)
    count = int((chosen["layers_shared"] == chosen["n_layers"]).sum())
    settled = count > 0 or len(chosen) >= _MIN_CHOICES
    return f"{count} of {len(chosen)} choices", count > 0 if settled else None


def few_components(data: StudyData) -> Finding:
    tasks = 6
    kept = data.choices(FAMILY, combination_size=tasks).set_index(CHOICE)["components"]
    spectra = data.measured("eigenvalue", FAMILY, combination_size=tasks).groupby(CHOICE)
    large = spectra["value"].agg(lambda values: (values >= _LARGE_EIGENVALUE * values.max()).sum())
    kept, large = kept.align(large, join="inner")
    if kept.empty:
        raise NotAddressedError("no eigenvalues for the chosen models")
    most = min(tasks - 2, grid_of(data.config, FAMILY).get("max_components") or tasks)
    text, holds = _mostly(kept <= large / 2, float((large // 2).clip(upper=most).mean() / most))
    return (
        f"keeps {kept.mean():.1f} of {large.mean():.1f} on average; at most half in {text}",
        holds,
    )


def warm_starts_saturate(data: StudyData) -> Finding:
    warm = data.measured("start_saturation", FAMILY)["value"].mean()
    fresh = data.measured("fresh_saturation", FAMILY)["value"].mean()
    text = f"{warm:.1%} of activations, against {fresh:.1%} at a random start"
    return text, bool(warm >= _SATURATED and warm >= 2 * fresh)


def extreme_dimension(data: StudyData) -> Finding:
    grid = _manifold_grid(data)
    chance = _blind_share(_band(grid) != "middle", "values of d", grid)
    return _mostly(_band(data.choices(MANIFOLD)) != "middle", chance)


def large_lambda(data: StudyData) -> Finding:
    grid = _manifold_grid(data)
    chance = _blind_share(grid["lambda"].isin([0.1, 1.0]), "values of λ", grid)
    return _mostly(data.choices(MANIFOLD)["lambda"].isin([0.1, 1.0]), chance)


def lambda_helps_midway(data: StudyData) -> Finding:
    grid = _manifold_grid(data)
    grid = grid.assign(band=_band(grid), large=grid["lambda"] >= _LARGE_LAMBDA)
    _require_both(grid["large"], "values of λ")
    errors = grid.groupby([*_SIZES, "architecture", "band", "large"])["value"].mean().unstack()
    gains = (errors[False] - errors[True]).unstack().reindex(columns=["low", "middle", "high"])
    gains = gains.dropna()
    if gains.empty:
        raise NotAddressedError("no architecture has d below, within and above 0.3 N to 0.7 N")
    low, middle, high = gains.mean() * 100
    text = (
        f"gain of {middle:z.2f} points near N / 2, {low:z.2f} for small d, {high:z.2f} for large d"
    )
    if middle <= max(0, low, high):
        return text, False
    clear = len(gains) > 1 and all(
        paired_t(gains["middle"], other, alternative="greater").p_value < ALPHA
        for other in (0.0, gains["low"], gains["high"])
    )
    return text, True if clear else None


def _mostly(hits: pd.Series, chance: float) -> Finding:
    count, n = int(hits.sum()), len(hits)
    text = f"{count} of {n} choices ({count / n:.0%}); blind choice gives {chance:.0%}"
    if 2 * count <= n:
        return text, False
    return text, True if bdtrc(count - 1, n, chance) < ALPHA else None


def _require_both(hits: pd.Series, what: str) -> None:
    if hits.nunique() < 2:
        raise NotAddressedError(f"the grid's {what} all lie on one side of the claim")


def _blind_share(hits: pd.Series, what: str, grid: pd.DataFrame) -> float:
    """How often a candidate drawn at random would be a hit."""
    _require_both(hits, what)
    # The grids differ between training sizes, and each size makes equally many choices.
    return float(hits.groupby(grid["train_size"]).mean().mean())


def _manifold_grid(data: StudyData) -> pd.DataFrame:
    return data.measured("validation_error_by_setting", MANIFOLD)


def _band(rows: pd.DataFrame) -> pd.Series:
    tenths, n = 10 * rows["d"], rows["n_parameters"]
    bands = np.select([tenths < 3 * n, tenths > 7 * n], ["low", "high"], "middle")
    return pd.Series(bands, index=rows.index)
