"""Forward selection for any loss, with every guard against overfitting but calibration."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from numbers import Integral, Real

import numpy as np

from biaslearn.errors import InputError

# From the predictions of several models, [models, ...], a loss for each.
LossFunction = Callable[[np.ndarray], np.ndarray]

# Pruning and bagging leave at least this many models, so that a small library keeps its variety.
MIN_KEPT, MIN_IN_BAG = 20, 10
_PATIENCE = 5
_NUMBERS_AT_ONCE = 1 << 15


@dataclass(frozen=True)
class Guards:
    """The settings that guard against overfitting, as `select_ensemble` describes them."""

    keep: float = 0.25
    sorted_start: int = 25
    replacement: bool = True
    bags: int = 20
    bag_share: float = 0.5
    steps: int = 30

    def __post_init__(self) -> None:
        for name in ("keep", "bag_share"):
            if not isinstance(value := getattr(self, name), Real) or not 0 < float(value) <= 1:
                raise InputError(f"{name} must be above 0 and at most 1, not {value!r}")
        for name, least in (("sorted_start", 1), ("bags", 1), ("steps", 0)):
            if not isinstance(value := getattr(self, name), Integral) or int(value) < least:
                raise InputError(f"{name} must be a whole number from {least} up, not {value!r}")


@dataclass(frozen=True)
class Scorer:
    """Ranks models by `loss`. Metrics that count tie often, so a smooth `tie_break` follows."""

    loss: LossFunction
    tie_break: LossFunction

    def losses(self, predictions: np.ndarray) -> np.ndarray:
        # Pieces that fit in the processor's cache are scored faster, and bound the memory.
        size = max(_NUMBERS_AT_ONCE // predictions[0].size, 1)
        starts = range(0, len(predictions), size)
        return np.concatenate([self.loss(predictions[at : at + size]) for at in starts])

    def ranking(self, predictions: np.ndarray) -> np.ndarray:
        """The models' indices, best first."""
        return np.lexsort((self.tie_break(predictions), _rounded(self.losses(predictions))))

    def best(self, predictions: np.ndarray) -> tuple[int, tuple[float, float]]:
        """The best one's index, and its two losses."""
        losses = _rounded(self.losses(predictions))
        tied = np.flatnonzero(losses == losses.min())
        smooth = _rounded(self.tie_break(predictions[tied]))
        return int(tied[smooth.argmin()]), (float(losses.min()), float(smooth.min()))


def _rounded(losses: np.ndarray) -> np.ndarray:
    """Round to 40 bits, so that losses which differ only by rounding count as tied."""
    fractions, exponents = np.frexp(losses)
    return np.ldexp(np.round(fractions * 2.0**40), exponents - 40)


def weigh(
    predictions: np.ndarray, scorer: Scorer, guards: Guards, rng: np.random.Generator
) -> np.ndarray:
    """Each model's weight in the ensemble; they sum to one."""
    kept = scorer.ranking(predictions)[: max(math.ceil(guards.keep * len(predictions)), MIN_KEPT)]
    in_bag = max(math.ceil(guards.bag_share * len(kept)), MIN_IN_BAG)

    def averaged(bags: list[np.ndarray]) -> np.ndarray:
        weights = np.zeros(len(predictions))
        for bag in bags:
            counts = climb(predictions[bag], scorer, guards)
            weights[bag] += counts / counts.sum() / len(bags)
        return weights

    if guards.bags > 1 and in_bag < len(kept):
        draws = (rng.choice(len(kept), in_bag, replace=False) for _ in range(guards.bags))
        weights = averaged([kept[np.sort(draw)] for draw in draws])
        # If the best model alone beats the bags on both losses, the bags that lack it only dilute
        # it. The selection is then made without bags.
        pair = np.stack([predictions[kept[0]], np.tensordot(weights, predictions, 1)])
        if not all(np.less(*loss(pair)) for loss in (scorer.loss, scorer.tie_break)):
            return weights
    return averaged([kept])


def climb(predictions: np.ndarray, scorer: Scorer, guards: Guards) -> np.ndarray:
    """How often each model is in the best ensemble met on the way. Models come best first."""
    top = predictions[: guards.sorted_start]
    sizes = np.arange(1, len(top) + 1).reshape(-1, *[1] * (top.ndim - 1))
    last, best_loss = scorer.best(top.cumsum(axis=0) / sizes)
    counts = (np.arange(len(predictions)) <= last).astype(int)
    total, best_counts, waited = top[: last + 1].sum(axis=0), counts.copy(), 0
    for _ in range(guards.steps):
        free = np.flatnonzero((counts == 0) | guards.replacement)
        if not len(free) or waited == _PATIENCE:
            break
        tried = predictions[free]
        tried += total
        tried /= counts.sum() + 1
        index, loss = scorer.best(tried)
        counts[free[index]] += 1
        total += predictions[free[index]]
        waited += 1
        if loss < best_loss:
            best_loss, best_counts, waited = loss, counts.copy(), 0
    return best_counts
