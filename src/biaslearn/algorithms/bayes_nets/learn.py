"""Learning one Bayesian network for each task of a user's table."""

import time
from collections.abc import Callable, Sequence
from dataclasses import replace
from numbers import Real
from typing import Any, Literal

import numpy as np
import pandas as pd

from biaslearn.algorithms.bayes_nets.discrete import DiscreteTasks, discrete_tasks
from biaslearn.algorithms.bayes_nets.moves import first_best
from biaslearn.algorithms.bayes_nets.network import fit
from biaslearn.algorithms.bayes_nets.output import LearnedStructure
from biaslearn.algorithms.bayes_nets.pgmpy_models import to_pgmpy
from biaslearn.algorithms.bayes_nets.tuning import (
    MAX_PARENTS,
    PENALTIES,
    PRIOR_SIZES,
    TABLE_PRIOR_SIZES,
    HeldOutFit,
    SearchGrid,
)
from biaslearn.data.reading import read_source
from biaslearn.errors import InputError
from biaslearn.extras import require
from biaslearn.options import as_strings
from biaslearn.seeds import rng_at

_HELD_OUT_ONE_IN = 5
_QUIET_SECONDS = 5
# Beyond this, rounding in the penalty would swamp differences between scores.
_MAX_SETTING = 1e6


def learn_structure(
    data: Any,
    task: str,
    *,
    drop: Sequence[str] = (),
    categorical: Sequence[str] = (),
    bins: int | None = None,
    incomplete: str = "refuse",
    penalty: float | None = None,
    prior_size: float | None = None,
    table_prior_size: float | Literal["auto"] | None = None,
    arc_cost: float | None = None,
    max_parents: int = MAX_PARENTS,
    seed: int = 0,
) -> LearnedStructure:
    """Learn a Bayesian network for each task, with graphs that are drawn towards each other.

    The score is the sum of the tasks' BDeu scores, less `arc_cost` for each arc, and less
    `penalty / (k − 1)` for each arc on which each pair of the k graphs differs. Settings are chosen
    by the likelihood of a fifth of each task's rows; the networks are then learned again from all
    rows. Needs the extra `structure`.

    Args:
        data: a file, or a pandas, polars or Arrow frame. Every column but `task` and those in
            `drop` is a variable.
        task: the column that names each row's task.
        drop: columns to leave out.
        categorical: columns whose numbers are codes, however many there are.
        bins: cut continuous columns into this many ranges; by default they are refused.
        incomplete: for missing cells, "refuse", "drop" the rows, or make missing a "level".
        penalty: fix −log(1 − δ); 0 learns the tasks apart.
        prior_size: fix the equivalent sample size of the score.
        table_prior_size: the one that smooths the probability tables, or "auto" to choose it on
            its own. By default it is `prior_size` if that is given, and otherwise "auto".
        arc_cost: in nats; by default the logarithm of the number of variables.
        max_parents: the most parents that a variable may have.
        seed: decides which rows are held out.

    Example:
        >>> import pandas as pd
        >>> rain = [0, 0, 1, 1] * 20
        >>> days = pd.DataFrame({"town": ["a"] * 40 + ["b"] * 40, "rain": rain, "wet": rain})
        >>> learn_structure(days.assign(coin=[0, 1] * 40), "town").arcs
          task parent child  shared
        0    a   rain   wet    True
        1    b   rain   wet    True
    """
    grid = checked_grid(penalty, prior_size, table_prior_size, arc_cost, max_parents)
    tasks = discrete_tasks(
        read_source(data),
        str(task),
        drop=as_strings(drop),
        categorical=as_strings(categorical),
        bins=bins,
        incomplete=incomplete,
    )
    return learn(tasks, grid, seed)


def checked_grid(
    penalty: float | None,
    prior_size: float | None,
    table_prior_size: Any,
    arc_cost: float | None,
    max_parents: int,
) -> SearchGrid:
    require("pgmpy", extra="structure", purpose="learning Bayesian networks")
    for option, cost in (("--penalty", penalty), ("--arc-cost", arc_cost)):
        if cost is not None and not 0 <= cost <= _MAX_SETTING:
            raise InputError(f"{option} must be from 0 to {_MAX_SETTING:,.0f}, not {cost}")
    if prior_size is not None and not 0.001 <= prior_size <= _MAX_SETTING:
        raise InputError(
            f"--prior-size must be from 0.001 to {_MAX_SETTING:,.0f}, not {prior_size}"
        )
    if max_parents < 1:
        raise InputError(f"--max-parents must be at least 1, not {max_parents}")
    if prior_size is None and table_prior_size is None:
        table_prior_size = "auto"
    return SearchGrid(
        PENALTIES if penalty is None else [float(penalty)],
        PRIOR_SIZES if prior_size is None else [float(prior_size)],
        max_parents,
        _table_prior_sizes(table_prior_size),
        arc_cost,
    )


def _table_prior_sizes(given: Any) -> Sequence[float]:
    if given is None:
        return ()
    if isinstance(given, Real) and 0.001 <= float(given) <= _MAX_SETTING:
        return [float(given)]
    if isinstance(given, str) and given == "auto":
        return TABLE_PRIOR_SIZES
    raise InputError(
        f"--table-prior-size must be auto or from 0.001 to {_MAX_SETTING:,.0f}, not {given!r}"
    )


def learn(
    tasks: DiscreteTasks,
    grid: SearchGrid,
    seed: int,
    progress: Callable[[str], None] = lambda _: None,
) -> LearnedStructure:
    levels, rows = tasks.level_counts, list(tasks.rows.values())
    train, held_out = _split(tasks, seed)
    held_out_fit = HeldOutFit(train, held_out, levels, grid.table_prior_sizes or grid.prior_sizes)
    tried, total, reported_at = [], len(grid.penalties) * len(grid.prior_sizes), time.monotonic()
    for each in grid.together(train, levels):
        fits = held_out_fit.of(each.graphs)
        sizes = grid.table_prior_sizes or [each.prior_size]
        size = sizes[int(first_best(np.array([fits[size] for size in sizes])))]
        settings = {"prior_size": each.prior_size, "penalty": each.penalty}
        tried.append(settings | {"log_likelihood": fits[size], "table_prior_size": size})
        if time.monotonic() > reported_at + _QUIET_SECONDS:
            progress(f"tried {len(tried)} of {total} settings")
            reported_at = time.monotonic()
    best = tried[first_best(np.array([each["log_likelihood"] for each in tried]))]
    final = replace(grid, penalties=[best["penalty"]], prior_sizes=[best["prior_size"]])
    chosen = next(final.together(rows, levels))
    networks = {
        name: to_pgmpy(fit(arcs, own, levels, best["table_prior_size"]), tasks.levels)
        for (name, own), arcs in zip(tasks.rows.items(), chosen.graphs, strict=True)
    }
    unused = [] if grid.table_prior_sizes else ["table_prior_size"]
    return LearnedStructure(
        networks=networks,
        arcs=_arcs(chosen.graphs, tasks),
        penalty=chosen.penalty,
        prior_size=chosen.prior_size,
        held_out=pd.DataFrame(tried).drop(columns=unused),
        notes=tasks.notes,
        table_prior_size=best["table_prior_size"] if grid.table_prior_sizes else None,
        arc_cost=grid.cost_for(len(levels)),
    )


def _split(tasks: DiscreteTasks, seed: int) -> tuple[list[np.ndarray], list[np.ndarray]]:
    train, held_out = [], []
    for name, rows in tasks.rows.items():
        # Sorted first, so that the order of the file's rows changes nothing.
        shuffled = rng_at(int(seed), name).permutation(rows[np.lexsort(rows.T)])
        count = len(rows) // _HELD_OUT_ONE_IN
        held_out.append(shuffled[:count])
        train.append(shuffled[count:])
    if not any(map(len, held_out)):
        raise InputError(
            f"every one of the {len(train)} tasks has fewer than {_HELD_OUT_ONE_IN} rows, so none "
            "can be held out; does --task name the right column?"
        )
    return train, held_out


def _arcs(graphs: np.ndarray, tasks: DiscreteTasks) -> pd.DataFrame:
    task, parent, child = graphs.nonzero()
    variables = pd.Index(list(tasks.levels))
    return pd.DataFrame(
        {
            "task": pd.Index(list(tasks.rows))[task],
            "parent": variables[parent],
            "child": variables[child],
            "shared": graphs[:, parent, child].all(0),
        }
    )
