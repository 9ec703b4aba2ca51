"""A discrete Bayesian network as arrays: fitting, likelihood and sampling."""

from dataclasses import dataclass

import numpy as np


def parents_of(arcs: np.ndarray, child: int) -> tuple[int, ...]:
    return tuple(arcs[:, child].nonzero()[0].tolist())


def configurations(
    rows: np.ndarray, levels: np.ndarray, parents: tuple[int, ...]
) -> tuple[np.ndarray, int]:
    """The index of each row's values of `parents`, the last varying fastest, and how many exist."""
    index, count = np.zeros(len(rows), dtype=np.int64), 1
    for parent in parents:
        index = index * levels[parent] + rows[:, parent]
        count *= int(levels[parent])
    return index, count


def depths(arcs: np.ndarray) -> np.ndarray:
    """The length of the longest path into each variable, so parents come before children."""
    depth = np.zeros(len(arcs), dtype=int)
    while True:
        deeper = (arcs * (depth[:, None] + 1)).max(0)
        if (deeper == depth).all():
            return depth
        if deeper.max() >= len(arcs):
            raise ValueError("the graph has a cycle")
        depth = deeper


@dataclass(frozen=True, eq=False)
class BayesNet:
    """A graph, and for each variable a table `[configuration of its parents, level]`."""

    arcs: np.ndarray
    tables: tuple[np.ndarray, ...]

    @property
    def levels(self) -> np.ndarray:
        return np.array([table.shape[1] for table in self.tables])

    def log_likelihood(self, rows: np.ndarray) -> np.ndarray:
        """The log-likelihood of each row, in nats."""
        total, levels = np.zeros(len(rows)), self.levels
        for child, table in enumerate(self.tables):
            index, _ = configurations(rows, levels, parents_of(self.arcs, child))
            total += np.log(table[index, rows[:, child]])
        return total

    def sample(self, count: int, rng: np.random.Generator) -> np.ndarray:
        levels = self.levels
        rows = np.zeros((count, len(levels)), dtype=np.int64, order="F")
        for child in np.argsort(depths(self.arcs), kind="stable"):
            index, _ = configurations(rows, levels, parents_of(self.arcs, child))
            draw = rng.random(count)
            for bound in self.tables[child].cumsum(1).T[:-1]:
                rows[:, child] += draw >= bound[index]
        return rows


def fit(arcs: np.ndarray, rows: np.ndarray, levels: np.ndarray, prior_size: float) -> BayesNet:
    families = ((child, parents_of(arcs, child)) for child in range(len(arcs)))
    return BayesNet(arcs, tuple(fit_table(*one, rows, levels, prior_size) for one in families))


def fit_table(
    child: int,
    parents: tuple[int, ...],
    rows: np.ndarray,
    levels: np.ndarray,
    prior_size: float | np.ndarray,
) -> np.ndarray:
    """Posterior means under the BDeu prior, so that a level never seen keeps some probability.

    Several prior sizes, shaped `[size, 1, 1]`, give a table each.
    """
    index, count = configurations(rows, levels, parents)
    size = levels[child]
    counts = np.bincount(index * size + rows[:, child], minlength=count * size)
    table = counts.reshape(count, size) + prior_size / (count * size)
    return table / table.sum(-1, keepdims=True)
