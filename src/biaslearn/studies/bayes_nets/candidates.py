"""Every method's candidates in one trial, with their likelihoods on the validation rows."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from itertools import product
from typing import Any

import numpy as np

from biaslearn.algorithms.bayes_nets.moves import TIE
from biaslearn.algorithms.bayes_nets.tuning import HeldOutFit, Searches


@dataclass(frozen=True, eq=False)
class ValidatedGraphs:
    """A graph for each task, and its settings.

    Attributes:
        penalty: −log(1 − δ) in a joint search, and otherwise the cost of an arc.
        arc_cost: the cost of an arc, in any search.
    """

    method: str
    prior_size: float
    penalty: float
    log_likelihood: float
    table_prior_size: float
    arc_cost: float
    graphs: np.ndarray


def candidates(
    train: list[np.ndarray],
    validation: list[np.ndarray],
    levels: np.ndarray,
    settings: Mapping[str, Any],
) -> list[ValidatedGraphs]:
    """Without `table_prior_sizes`, the prior that scores a graph also smooths its tables."""
    prior_sizes, penalties = settings["prior_sizes"], settings["penalties"]
    table_sizes = settings.get("table_prior_sizes")
    costs = settings.get("arc_costs", penalties)
    sizes = table_sizes or prior_sizes
    pool = [np.asfortranarray(np.concatenate(train))]
    own_fit = HeldOutFit(train, validation, levels, sizes)
    pooled_fit = HeldOutFit(pool, [np.concatenate(validation)], levels, sizes)
    own, pooled = (
        {size: Searches(rows, levels, size, settings["max_parents"]) for size in prior_sizes}
        for rows in (train, pool)
    )
    found: list[ValidatedGraphs] = []

    def add(method: str, size: float, penalty: float, cost: float, graphs: np.ndarray) -> None:
        fits = pooled_fit.of(graphs[:1]) if method == "pooled" else own_fit.of(graphs)
        for table in table_sizes or [size]:
            found.append(ValidatedGraphs(method, size, penalty, fits[table], table, cost, graphs))

    for size, penalty in product(prior_sizes, penalties):
        add("together", size, penalty, 0.0, own[size].together(penalty))
    # Where most pairs of variables are unconnected, agreeing with other tasks mostly means having
    # fewer arcs. A cost for each arc gives a baseline that benefit without the other tasks.
    for size, cost in product(prior_sizes, costs):
        add("separate", size, cost, cost, own[size].apart(cost))
        if cost == 0:
            add("separate_plain", size, cost, cost, own[size].apart(cost))
    for size, cost in product(prior_sizes, costs):
        graphs = pooled[size].apart(cost).repeat(len(train), axis=0)
        add("pooled", size, cost, cost, graphs)
        add("pooled_graph", size, cost, cost, graphs)
    # So that both are tuned alike, the joint search also tries the separate one's best arc cost.
    if table_sizes and (alone := chosen(found)["separate"]).arc_cost > 0:
        size, cost = alone.prior_size, alone.arc_cost
        for penalty in penalties:
            add("together", size, penalty, cost, own[size].together(penalty, cost))
    return found


def chosen(
    found: Iterable[ValidatedGraphs], with_one_prior: bool = False
) -> dict[str, ValidatedGraphs]:
    """Each method's likeliest candidate, and on request that of each arm that has one prior."""
    best: dict[str, ValidatedGraphs] = {}
    for each in found:
        for arm in [each.method, *(_arms_with_one_prior(each) if with_one_prior else ())]:
            if arm not in best or best[arm].log_likelihood < each.log_likelihood - TIE:
                best[arm] = each
    return best


def _arms_with_one_prior(each: ValidatedGraphs) -> Iterator[str]:
    if each.table_prior_size == each.prior_size and each.arc_cost == 0:
        together, separate = at_prior(each.prior_size)
        if each.method == "together":
            yield from (together, "together_one_prior")
        elif each.method == "separate_plain":
            yield separate


def at_prior(size: float) -> tuple[str, str]:
    """The names of joint and of plain separate search, when one fixed prior is all they have."""
    return f"together_at_{size:.15g}", f"separate_at_{size:.15g}"
