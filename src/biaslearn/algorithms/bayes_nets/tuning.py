"""Searching under every setting of a grid, and choosing one by held-out likelihood."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache, lru_cache

import numpy as np

from biaslearn.algorithms.bayes_nets.moves import first_best
from biaslearn.algorithms.bayes_nets.network import configurations, fit_table, parents_of
from biaslearn.algorithms.bayes_nets.scores import FamilyScores
from biaslearn.algorithms.bayes_nets.search import climb, climb_apart, joint_score

# −log(1 − δ): from no sharing, past 1 − δ = 1e-30 (69), to graphs that seldom differ.
PENALTIES = (0.0, 1.0, 2.0, 4.0, 8.0, 16.0, 32.0, 64.0, 128.0, 1024.0)
# Under a larger prior, BDeu rewards arcs between independent variables whose levels are uneven.
PRIOR_SIZES = (1.0, 3.0)
TABLE_PRIOR_SIZES = (1.0, 3.0, 10.0, 30.0, 100.0)
MAX_PARENTS = 6
_MAX_CACHED_NUMBERS = 1 << 23


@dataclass(frozen=True, eq=False)
class GraphCandidate:
    """One graph for each task, `[task, parent, child]`, and the settings that gave them."""

    prior_size: float
    penalty: float
    graphs: np.ndarray


class Searches:
    """Searches of these tasks under one prior size, which share their families' scores."""

    def __init__(
        self, rows: Sequence[np.ndarray], levels: np.ndarray, prior_size: float, max_parents: int
    ) -> None:
        self._tasks = tasks = [FamilyScores(own, levels, prior_size, max_parents) for own in rows]
        # From a cost for each arc to the graphs that the tasks reach alone.
        self.apart = cache(lambda arc_cost: climb_apart(tasks, arc_cost))

    def together(self, penalty: float, arc_cost: float = 0.0) -> np.ndarray:
        """Climb from the separate graphs and from empty ones, and keep the higher joint score;
        neither start is the better one on all data."""
        if penalty == 0:
            return self.apart(arc_cost)
        tasks = self._tasks
        ends = [climb(tasks, penalty, start, arc_cost) for start in (self.apart(arc_cost), None)]
        scores = [joint_score(tasks, end, penalty) - arc_cost * end.sum() for end in ends]
        return ends[first_best(np.array(scores))]


@dataclass(frozen=True)
class SearchGrid:
    """The settings to try.

    Attributes:
        table_prior_sizes: if empty, the prior that scores a graph also smooths its tables.
        arc_cost: taken from the score for each arc. None stands for `cost_for`'s default.
    """

    penalties: Sequence[float] = PENALTIES
    prior_sizes: Sequence[float] = PRIOR_SIZES
    max_parents: int = MAX_PARENTS
    table_prior_sizes: Sequence[float] = ()
    arc_cost: float | None = None

    def cost_for(self, variables: int) -> float:
        """By default, the log of prior odds of 1 to `variables` that any one arc is there.

        Without a cost, the arcs that chance alone supports grow with the square of the variables.
        """
        return math.log(variables) if self.arc_cost is None else self.arc_cost

    def together(self, rows: Sequence[np.ndarray], levels: np.ndarray) -> Iterator[GraphCandidate]:
        for prior_size in self.prior_sizes:
            searches = Searches(rows, levels, prior_size, self.max_parents)
            for penalty in self.penalties:
                graphs = searches.together(penalty, self.cost_for(len(levels)))
                yield GraphCandidate(prior_size, penalty, graphs)


class HeldOutFit:
    """The likelihood of held-out rows under any graphs, with tables fitted to the training rows.

    Candidates have most of their families in common, so each family is fitted once.
    """

    def __init__(
        self,
        train: Sequence[np.ndarray],
        held_out: Sequence[np.ndarray],
        levels: np.ndarray,
        table_prior_sizes: Sequence[float],
    ) -> None:
        self._sizes = table_prior_sizes
        sizes = np.reshape(table_prior_sizes, (-1, 1, 1))

        @lru_cache(_MAX_CACHED_NUMBERS // (len(sizes) * max(map(len, held_out))))
        def family(task: int, child: int, parents: tuple[int, ...]) -> np.ndarray:
            tables = fit_table(child, parents, train[task], levels, sizes)
            index, _ = configurations(held_out[task], levels, parents)
            return np.log(tables[:, index, held_out[task][:, child]])

        self._family = family

    def of(self, graphs: np.ndarray) -> dict[float, float]:
        """For each prior size, nats a row over the rows of all tasks."""
        by_task = [
            sum(self._family(task, child, parents_of(arcs, child)) for child in range(len(arcs)))
            for task, arcs in enumerate(graphs)
        ]
        by_size = zip(self._sizes, np.concatenate(by_task, axis=1), strict=True)
        return {size: float(rows.mean()) for size, rows in by_size}
