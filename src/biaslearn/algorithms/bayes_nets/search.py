"""Greedy hill climbing over the graphs of all tasks at once.

The joint score is the sum of the tasks' BDeu scores, less `penalty / (k − 1)` for each arc on which
each pair of the k graphs differs, where `penalty` is −log(1 − δ). A reversed arc differs twice.

Reference: Niculescu-Mizil and Caruana (2012), "Inductive Transfer for Bayesian Network Structure
Learning", PMLR 27.
"""

from collections.abc import Sequence

import numpy as np

from biaslearn.algorithms.bayes_nets.moves import BACKWARD, FORWARD, best_moves, first_best
from biaslearn.algorithms.bayes_nets.network import parents_of
from biaslearn.algorithms.bayes_nets.scores import FamilyScores

MIN_GAIN = 1e-4


def joint_score(tasks: Sequence[FamilyScores], graphs: np.ndarray, penalty: float) -> float:
    holders = graphs.sum(0)
    differing = int((holders * (len(tasks) - holders)).sum())
    own = sum(task.graph(arcs) for task, arcs in zip(tasks, graphs, strict=True))
    return own - _weight(penalty, len(tasks)) * differing


def climb_apart(tasks: Sequence[FamilyScores], arc_cost: float = 0.0) -> np.ndarray:
    """Ordinary hill climbing from the empty graph, for each task alone."""
    return np.concatenate([climb([task], 0.0, arc_cost=arc_cost) for task in tasks])


def climb(
    tasks: Sequence[FamilyScores],
    penalty: float,
    start: np.ndarray | None = None,
    arc_cost: float = 0.0,
) -> np.ndarray:
    """Take the best move until none gains, and return the graphs `[task, parent, child]`.

    A move sets the arc between one pair of variables in any number of the graphs. `arc_cost` is
    taken from the score for every arc, which gives a search without other tasks a prior to tune.
    """
    size = len(tasks[0].levels)
    if start is None:
        start = np.zeros((len(tasks), size, size), dtype=bool)
    climbers = [_Graph(task, arcs, arc_cost) for task, arcs in zip(tasks, start, strict=True)]
    first, second = np.triu_indices(size, 1)
    states = (FORWARD * start[:, first, second] + BACKWARD * start[:, second, first]).T
    gains = np.full((*states.shape, 3), np.nan)
    move_gains, moves = np.zeros(len(first)), states.copy()
    weight = _weight(penalty, len(tasks))

    changed = np.arange(len(tasks))
    while True:
        fresh = np.stack([climbers[task].state_gains(first, second) for task in changed], axis=1)
        stale = (fresh != gains[:, changed]).any(axis=(1, 2))
        gains[:, changed] = fresh
        stale |= move_gains == np.inf  # The pair that has just moved.
        move_gains[stale], moves[stale] = best_moves(gains[stale], states[stale], weight)
        pair = first_best(move_gains)
        changed = np.flatnonzero(moves[pair] != states[pair])
        if move_gains[pair] < MIN_GAIN or not changed.size:
            return np.stack([climber.arcs for climber in climbers])
        for task in changed:
            climbers[task].set_state(first[pair], second[pair], moves[pair, task])
        states[pair], move_gains[pair] = moves[pair], np.inf


class _Graph:
    """One task's graph, with the gain from adding or dropping each arc kept up to date."""

    def __init__(self, scores: FamilyScores, arcs: np.ndarray, arc_cost: float) -> None:
        self.arcs = arcs.copy()
        self._scores = scores
        self._arc_cost = arc_cost
        self._toggle = np.empty(arcs.shape)
        for child in range(len(arcs)):
            self._rescore(child)

    def set_state(self, first: int, second: int, state: int) -> None:
        for parent, child, wanted in (first, second, FORWARD), (second, first, BACKWARD):
            if self.arcs[parent, child] != (state == wanted):
                self.arcs[parent, child] = state == wanted
                self._rescore(int(child))

    def state_gains(self, first: np.ndarray, second: np.ndarray) -> np.ndarray:
        """`[pair, state]`: the change in score from putting each pair in each state."""
        drop = np.where(self.arcs, self._toggle, 0.0)
        add = np.where(self.arcs, 0.0, self._toggle + drop.T)
        add[_long_paths(self.arcs).T] = -np.inf
        clear = drop + drop.T
        return np.stack([clear[first, second], add[first, second], add[second, first]], axis=1)

    def _rescore(self, child: int) -> None:
        gains = self._scores.toggle_gains(child, parents_of(self.arcs, child))
        self._toggle[:, child] = gains + self._arc_cost * (2 * self.arcs[:, child] - 1)


def _long_paths(arcs: np.ndarray) -> np.ndarray:
    """Where a path of two or more arcs leads from i to j, so that j → i would close a cycle."""
    step = arcs.astype(np.float32)
    reach, known = step, -1
    while (paths := int(np.count_nonzero(reach))) != known:
        reach, known = np.minimum(reach + reach @ reach, 1), paths
    return step @ reach > 0


def _weight(penalty: float, tasks: int) -> float:
    return penalty / max(tasks - 1, 1)
