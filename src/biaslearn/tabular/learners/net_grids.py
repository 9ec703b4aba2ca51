"""Grids for tables. A method that is not listed gets its own default grid."""

from collections.abc import Callable
from dataclasses import dataclass

from biaslearn.tabular.budget import Budget, Settings

# A decay of c adds c times the squared weights to the loss summed over rows, as ridge does.
# These suit up to 30 inputs, and grow in proportion beyond.
DECAYS = (30.0, 3.0, 0.1)
EXTRA_WEIGHTS = (0.3, 1.0, 3.0)


@dataclass(frozen=True)
class TableGrid:
    """How one method is tuned.

    Attributes:
        grid: what it changes in the method's grid, given the examples and the tasks.
        private: 1 if all weights are private and 0 if all are shared. Decay grows by the number
            of tasks to this power, since the loop averages it over the tasks.
        needs_hidden: it would share nothing, or everything, in a net with no hidden layer.
    """

    summary: str
    grid: Callable[[float, int, Budget], Settings] = lambda examples, tasks, budget: {}
    private: float = 0.5
    needs_hidden: bool = False
    decays: tuple[float, ...] = DECAYS
    job: str = "nets"


def _manifold(examples: float, tasks: int, budget: Budget) -> Settings:
    dimensions = [2, "N"] if budget.quick else [2, min(6, tasks), "N"]
    return {"dimensions": dimensions, "lambdas": [c / examples for c in (300, 20, 0.3)]}


def _family(examples: float, tasks: int, budget: Budget) -> Settings:
    return {
        "weights": [c / examples for c in (300, 20, 1)],
        "max_components": 2 if budget.quick else 4,
        "max_rounds": 2 if budget.quick else 4,
    }


def _private_path(examples: float, tasks: int, budget: Budget) -> Settings:
    return {"private_units": [2], "private_decays": [c / examples for c in (100, 10, 0.3)]}


GRIDS = {
    "separate": TableGrid("a net for each task", private=1),
    "pooled": TableGrid("one net for all tasks, which is not told the task", private=0),
    "shared_layers": TableGrid(
        "nets that share their first layers", needs_hidden=True, job="sharing"
    ),
    "private_path": TableGrid(
        "nets with a shared trunk beside a private path",
        _private_path,
        private=0,
        needs_hidden=True,
        job="sharing",
    ),
    "family_discovery": TableGrid(
        "separate nets, drawn towards their principal components", _family, decays=(3.0, 0.1)
    ),
    "affine_manifold": TableGrid(
        "nets whose weights lie on a learned affine manifold",
        _manifold,
        private=0,
        decays=(15.0, 0.3),
        job="sharing",
    ),
}
_SUMMARIES = {
    "shared_last_layers": "nets that share their last layers",
    "manifold_stopped_apart": "nets on an affine manifold, each stopped at its own best epoch",
    "curved_manifold": "nets whose weights lie on a learned curved surface",
    "manifold_mixture": "nets in learned groups, each on an affine manifold",
    "family_mixture": "separate nets, drawn towards the principal components of their group",
    "common_subspace": "nets that read the same few combinations of the inputs",
    "frozen_manifold": "nets placed on a manifold that other tasks have learned",
    "frozen_layers": "nets on first layers that other tasks have learned",
}


def grid_for(name: str) -> TableGrid:
    return GRIDS.get(name) or TableGrid(_SUMMARIES.get(name, "nets that share"), job=name)
