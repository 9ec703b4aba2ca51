"""Between networks as arrays and pgmpy's models, which also name variables and levels."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

import numpy as np

from biaslearn.algorithms.bayes_nets.network import BayesNet, parents_of

if TYPE_CHECKING:
    from pgmpy.models import DiscreteBayesianNetwork


def to_pgmpy(network: BayesNet, levels: Mapping[str, Sequence[str]]) -> "DiscreteBayesianNetwork":
    from pgmpy.factors.discrete import TabularCPD
    from pgmpy.models import DiscreteBayesianNetwork

    names = list(levels)
    model = DiscreteBayesianNetwork()
    model.add_nodes_from(names)
    model.add_edges_from([(names[i], names[j]) for i, j in np.argwhere(network.arcs)])
    for child, name in enumerate(names):
        parents = [names[parent] for parent in parents_of(network.arcs, child)]
        cpd = TabularCPD(
            name,
            len(levels[name]),
            network.tables[child].T,
            evidence=parents,
            evidence_card=[len(levels[parent]) for parent in parents],
            state_names={each: list(levels[each]) for each in (name, *parents)},
        )
        model.add_cpds(cpd)
    return model


def from_pgmpy(model: "DiscreteBayesianNetwork") -> tuple[BayesNet, dict[str, list[str]]]:
    """The inverse of `to_pgmpy`."""
    names = list(model.nodes)
    arcs = np.array([[model.has_edge(parent, child) for child in names] for parent in names])
    cpds = {cpd.variable: cpd for cpd in model.get_cpds()}
    tables = []
    for child, cpd in enumerate(cpds[name] for name in names):
        axes = [cpd.variables.index(names[v]) for v in (*parents_of(arcs, child), child)]
        table = cpd.values.transpose(axes).reshape(-1, cpd.variable_card)
        tables.append(table / table.sum(1, keepdims=True))
    levels = {name: list(cpds[name].state_names[name]) for name in names}
    return BayesNet(arcs, tuple(tables)), levels
