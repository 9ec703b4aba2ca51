"""Known networks, and the related or unrelated tasks that the study makes from them."""

import gzip
import importlib.util
from functools import cache
from pathlib import Path

import numpy as np

from biaslearn.algorithms.bayes_nets.network import BayesNet, configurations, parents_of
from biaslearn.algorithms.bayes_nets.pgmpy_models import from_pgmpy
from biaslearn.errors import InputError
from biaslearn.extras import require

_MARGINAL_ROWS = 20_000


def bif_text(name: str, data_dir: str | None) -> str:
    """`<name>.bif` from `data_dir` if it is given, and otherwise the copy that pgmpy installs."""
    require("pgmpy", extra="structure", purpose="the study of Bayesian networks")
    if data_dir:
        path = Path(data_dir) / f"{name}.bif"
        if not path.is_file():
            raise InputError(f"networks: {path} does not exist")
        return path.read_text(encoding="utf-8", errors="replace")
    spec = importlib.util.find_spec("pgmpy")  # Importing it takes seconds, too long for a dry run.
    assert spec and spec.origin
    path = Path(spec.origin).parent / "utils" / "example_models" / f"{name}.bif.gz"
    if not path.is_file():
        raise InputError(
            f"networks: the installed pgmpy has no {name}; put {name}.bif in a folder and name "
            "that folder as data_dir"
        )
    return gzip.decompress(path.read_bytes()).decode()


@cache
def parse_bif(name: str, text: str) -> BayesNet:
    from pgmpy.readwrite import BIFReader

    try:
        model = BIFReader(string=text).get_model()
        model.check_model()
    except Exception as error:  # pgmpy's parser fails in many ways on a malformed file.
        raise InputError(f"{name}.bif: pgmpy cannot read it ({error})") from None
    if not model.edges:
        raise InputError(f"{name}.bif: holds no network with an arc")
    return from_pgmpy(model)[0]


def task_networks(
    source: BayesNet, count: int, deletion: float, related: bool, rng: np.random.Generator
) -> list[BayesNet]:
    """Copies of `source` that each lose every arc with probability `deletion`.

    In unrelated tasks, variables with the same number of levels also trade places at random.
    """
    # Ties in the search go to the earlier column, so a file's order must not hint at directions.
    source = reordered(source, rng.permutation(len(source.arcs)))
    reference = source.sample(_MARGINAL_ROWS, rng)
    tasks = [
        without_arcs(source, rng.random(source.arcs.shape) < deletion, reference)
        for _ in range(count)
    ]
    return tasks if related else [reordered(task, _swaps(source.levels, rng)) for task in tasks]


def without_arcs(network: BayesNet, deleted: np.ndarray, reference: np.ndarray) -> BayesNet:
    """Average each lost parent out, weighted by how often its levels occur in `reference` with
    the parents that stay."""
    levels, tables = network.levels, []
    for child, table in enumerate(network.tables):
        parents = parents_of(network.arcs, child)
        lost = tuple(axis for axis, parent in enumerate(parents) if deleted[parent, child])
        if lost:
            index, count = configurations(reference, levels, parents)
            weights = np.bincount(index, minlength=count) + 1e-6
            joint = (weights[:, None] * table).reshape(*levels[[*parents, child]])
            table = joint.sum(lost).reshape(-1, levels[child])
            table = table / table.sum(1, keepdims=True)
        tables.append(table)
    return BayesNet(network.arcs & ~deleted, tuple(tables))


def reordered(network: BayesNet, order: np.ndarray) -> BayesNet:
    """The same network with variable `order[i]` in place i."""
    arcs, levels, tables = network.arcs[np.ix_(order, order)], network.levels, []
    for position, child in enumerate(order):
        family = [*parents_of(network.arcs, child), child]
        axes = [family.index(order[v]) for v in (*parents_of(arcs, position), position)]
        table = network.tables[child].reshape(levels[family]).transpose(axes)
        tables.append(table.reshape(-1, levels[child]))
    return BayesNet(arcs, tuple(tables))


def _swaps(levels: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    order = np.arange(len(levels))
    for size in np.unique(levels):
        order[levels == size] = rng.permutation(order[levels == size])
    return order
