"""Greedy hill climbing over the graphs of all tasks at once.

The joint score is the sum of the tasks' BDeu scores, less `penalty / (k − 1)` for each arc on which
each pair of the k graphs differs, where `penalty` is −log(1 − δ). A reversed arc differs twice.

Reference: Niculescu-Mizil and Caruana (2012), "Inductive Transfer for Bayesian Network Structure
Learning", PMLR 27.
"""

from collections.abc import Sequence
from functools import cache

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
    taken from the score for every arc, as a prior that favours sparse graphs.
    """
    size = len(tasks[0].levels)
    if start is None:
        start = np.zeros((len(tasks), size, size), dtype=bool)
    climbers = [_Graph(task, arcs, arc_cost) for task, arcs in zip(tasks, start, strict=True)]
    first, second = np.triu_indices(size, 1)
    states = (FORWARD * start[:, first, second] + BACKWARD * start[:, second, first]).T
    gains = np.stack([climber.state_gains() for climber in climbers])
    weight = _weight(penalty, len(tasks))
    move_gains, moves = best_moves(gains.transpose(2, 0, 1), states, weight)

    while True:
        pair = first_best(move_gains)
        changed = (moves[pair] != states[pair]).nonzero()[0]
        if move_gains[pair] < MIN_GAIN or not changed.size:
            return np.stack([climber.arcs for climber in climbers])
        states[pair] = moves[pair]
        is_stale = np.zeros(len(first), dtype=bool)
        is_stale[pair] = True
        for task in changed:
            climbers[task].set_state(int(first[pair]), int(second[pair]), int(moves[pair, task]))
            fresh = climbers[task].state_gains()
            is_stale |= (fresh != gains[task]).any(axis=0)
            gains[task] = fresh
        stale = is_stale.nonzero()[0]
        move_gains[stale], moves[stale] = best_moves(
            gains.take(stale, axis=2).transpose(2, 0, 1), states[stale], weight
        )


class _Graph:
    """One task's graph, with its paths and the gain from toggling each arc kept up to date."""

    def __init__(self, scores: FamilyScores, arcs: np.ndarray, arc_cost: float) -> None:
        self.arcs = arcs.copy()
        self._scores = scores
        self._arc_cost = arc_cost
        self._paths = _paths(arcs)
        # Both are [child, parent], and zero where the arc's state rules that change out.
        self._drop, self._add = np.zeros((2, *arcs.shape))
        for child in range(len(arcs)):
            self._rescore(child)

    def set_state(self, first: int, second: int, state: int) -> None:
        had_arc = self.arcs[first, second] or self.arcs[second, first]
        for parent, child, wanted in (first, second, FORWARD), (second, first, BACKWARD):
            if self.arcs[parent, child] != (state == wanted):
                self.arcs[parent, child] = state == wanted
                self._rescore(child)
        if had_arc:
            self._paths = _paths(self.arcs)
        else:
            parent, child = (first, second) if state == FORWARD else (second, first)
            self._paths[parent] = np.maximum(self._paths[parent], self._paths[child])
            self._paths[parent, child] = 1
            ancestors = self._paths[:, parent].nonzero()[0]
            self._paths[ancestors] = np.maximum(self._paths[ancestors], self._paths[parent])

    def state_gains(self) -> np.ndarray:
        """`[state, pair]`: the change in score from putting each pair in each state."""
        add = self._add + self._drop.T
        # Where a path of two or more arcs leads from the child to the parent, a cycle would close.
        add[self.arcs.astype(np.float32) @ self._paths > 0] = -np.inf
        forward, backward = _cells_of_pairs(len(add))
        clear = self._drop.take(forward) + self._drop.take(backward)
        return np.array([clear, add.take(forward), add.take(backward)])

    def _rescore(self, child: int) -> None:
        gains = self._scores.toggle_gains(child, parents_of(self.arcs, child))
        self._drop[child] = np.where(self.arcs[:, child], gains + self._arc_cost, 0.0)
        self._add[child] = np.where(self.arcs[:, child], 0.0, gains - self._arc_cost)


@cache
def _cells_of_pairs(size: int) -> tuple[np.ndarray, np.ndarray]:
    """Where each pair's forward and backward arcs lie in a flattened matrix `[child, parent]`."""
    first, second = np.triu_indices(size, 1)
    return second * size + first, first * size + second


def _paths(arcs: np.ndarray) -> np.ndarray:
    """1 where a path leads from i to j. Floats, since their products are the quickest."""
    paths, known = arcs.astype(np.float32), -1
    while (count := paths.sum()) != known:
        paths, known = np.minimum(paths + paths @ paths, 1), count
    return paths


def _weight(penalty: float, tasks: int) -> float:
    return penalty / max(tasks - 1, 1)
