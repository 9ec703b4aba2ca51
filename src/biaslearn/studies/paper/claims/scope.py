"""Whether a study has the paper's full design, and so can be called a replication."""

from collections.abc import Iterable, Mapping
from typing import Any

import pandas as pd

from biaslearn.families import BOOLEAN
from biaslearn.studies.paper import published
from biaslearn.studies.paper.claims.study_data import architectures_of, grid_of

NOT_THE_PAPERS_DESIGN = "not the paper's design"
_COUNTED = {
    "n_functions": "functions",
    "n_datasets": "data sets",
    "n_validation": "validation examples",
    "n_test": "test examples",
}


def is_about_paper(config: Mapping[str, Any]) -> bool:
    """Whether a study has the paper's tasks, and either only its methods or all four of them."""
    ours, theirs = set(config["methods"]), set(published.METHODS)
    return config.get("family", BOOLEAN) == BOOLEAN and (ours <= theirs or ours >= theirs)


def departures(config: Mapping[str, Any], diagnostics: pd.DataFrame) -> list[str]:
    """List how a study differs in what the paper fixes. Further methods are no departure."""
    facts: list[tuple[str, Iterable[Any], Iterable[Any]]] = [
        *((noun, [config[key]], [published.COUNTS[key]]) for key, noun in _COUNTED.items()),
        *((key, [config.get(key, value)], [value]) for key, value in published.INPUTS.items()),
        ("input coding", [config["input_coding"]], [published.INPUT_CODING]),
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
    other_grids = [
        method
        for method in published.METHODS
        if method not in absent and not _has_papers_grid(method, config, diagnostics)
    ]
    if other_grids:
        found.append(f"other grids for {', '.join(other_grids)}")
    return found


def _has_papers_grid(method: str, config: Mapping[str, Any], diagnostics: pd.DataFrame) -> bool:
    grid, widest = grid_of(config, method), max(config["combination_sizes"])
    if grid.get("restarts", 1) != 1:
        return False
    if method == published.MANIFOLD:
        return _has_papers_manifolds(diagnostics)
    return (
        all(len(nets) == len(config["architectures"]) for nets in architectures_of(config, method))
        and ("weights" not in grid or len(grid["weights"]) == published.N_FAMILY_WEIGHTS)
        and (grid.get("max_components") or widest) >= widest - 2
    )


def _has_papers_manifolds(diagnostics: pd.DataFrame) -> bool:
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
