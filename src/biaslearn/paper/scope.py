"""Whether a study has the paper's full design, and so can be called a replication."""

from collections.abc import Iterable, Mapping
from typing import Any

import pandas as pd

from biaslearn.paper import published

_COUNTED = {
    "n_functions": "functions",
    "n_datasets": "data sets",
    "n_validation": "validation examples",
    "n_test": "test examples",
}


def departures(config: Mapping[str, Any], diagnostics: pd.DataFrame) -> list[str]:
    """List how a study differs in what the paper fixes. Further methods are no departure."""
    facts = [
        *((noun, [config[key]], [published.COUNTS[key]]) for key, noun in _COUNTED.items()),
        ("training sizes", config["train_sizes"], published.TRAIN_SIZES),
        ("combination sizes", config["combination_sizes"], published.COMBINATION_SIZES),
        ("architectures", [len(config["architectures"])], [published.N_ARCHITECTURES]),
        ("baseline", [config["baseline"]], [published.SEPARATE]),
    ]
    found = [
        f"{noun}: {_listed(ours)} (paper: {_listed(theirs)})"
        for noun, ours, theirs in facts
        if set(ours) != set(theirs)
    ]
    if absent := set(published.METHODS) - set(config["methods"]):
        found.append(f"methods left out: {_listed(absent)}")
    if published.MANIFOLD not in absent and not _has_papers_grid(diagnostics):
        found.append("the manifold's grid of architectures, d and λ is not the paper's")
    return found


def _has_papers_grid(diagnostics: pd.DataFrame) -> bool:
    grid = diagnostics[
        (diagnostics["measurement"] == "validation_error_by_setting")
        & (diagnostics["method"] == published.MANIFOLD)
    ]
    for size, rows in grid.groupby("train_size"):
        wanted = published.N_MANIFOLD_ARCHITECTURES.get(size)
        if wanted is not None and rows["architecture"].nunique() != wanted:
            return False
        for (_, n), net in rows.groupby(["architecture", "n_parameters"]):
            # The paper does not say whether its steps of 10 end with N itself.
            steps = {*range(1, int(n), published.D_STEP), n}
            if {*net["d"], n} != steps or set(net["lambda"]) != set(published.LAMBDAS):
                return False
    return not grid.empty


def _listed(values: Iterable[Any]) -> str:
    return ", ".join(map(str, sorted(values)))
