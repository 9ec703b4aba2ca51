"""Searching under every setting of a grid, and choosing one by held-out likelihood."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from biaslearn.algorithms.bayes_nets.moves import first_best
from biaslearn.algorithms.bayes_nets.network import BayesNet, fit
from biaslearn.algorithms.bayes_nets.scores import FamilyScores
from biaslearn.algorithms.bayes_nets.search import climb, climb_apart, joint_score

# −log(1 − δ): from no sharing, past 1 − δ = 1e-30 (69), to graphs that seldom differ.
PENALTIES = (0.0, 1.0, 2.0, 4.0, 8.0, 16.0, 32.0, 64.0, 128.0, 1024.0)
PRIOR_SIZES = (1.0, 3.0, 10.0, 30.0)
MAX_PARENTS = 6


@dataclass(frozen=True, eq=False)
class GraphCandidate:
    """One graph for each task, `[task, parent, child]`, and the settings that gave them."""

    prior_size: float
    penalty: float
    graphs: np.ndarray

    def networks(self, rows: Sequence[np.ndarray], levels: np.ndarray) -> list[BayesNet]:
        pairs = zip(self.graphs, rows, strict=True)
        return [fit(arcs, own, levels, self.prior_size) for arcs, own in pairs]


@dataclass(frozen=True)
class SearchGrid:
    penalties: Sequence[float] = PENALTIES
    prior_sizes: Sequence[float] = PRIOR_SIZES
    max_parents: int = MAX_PARENTS

    def together(self, rows: Sequence[np.ndarray], levels: np.ndarray) -> Iterator[GraphCandidate]:
        """Joint searches. Each climbs from the separate graphs and from empty ones, and keeps the
        higher joint score; neither start is the better one on all data."""
        for prior_size in self.prior_sizes:
            tasks = [FamilyScores(own, levels, prior_size, self.max_parents) for own in rows]
            apart = climb_apart(tasks)
            for penalty in self.penalties:
                graphs = apart
                if penalty > 0:
                    ends = [climb(tasks, penalty, start) for start in (apart, None)]
                    scores = np.array([joint_score(tasks, end, penalty) for end in ends])
                    graphs = ends[first_best(scores)]
                yield GraphCandidate(prior_size, penalty, graphs)

    def apart(self, rows: Sequence[np.ndarray], levels: np.ndarray) -> Iterator[GraphCandidate]:
        """As many separate searches, in which the penalty falls on every arc.

        Where most pairs of variables are unconnected, agreeing with other tasks mostly means
        having fewer arcs. This baseline gets that benefit without the other tasks.
        """
        for prior_size in self.prior_sizes:
            tasks = [FamilyScores(own, levels, prior_size, self.max_parents) for own in rows]
            for penalty in self.penalties:
                yield GraphCandidate(prior_size, penalty, climb_apart(tasks, arc_cost=penalty))


def mean_log_likelihood(networks: Sequence[BayesNet], held_out: Sequence[np.ndarray]) -> float:
    """Nats for each held-out row, over the rows of all tasks."""
    pairs = zip(networks, held_out, strict=True)
    return float(np.concatenate([network.log_likelihood(rows) for network, rows in pairs]).mean())
