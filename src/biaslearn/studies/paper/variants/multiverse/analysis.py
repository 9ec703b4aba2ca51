"""What a multiverse's stored scores say, as tables."""

from dataclasses import dataclass, replace
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd

from biaslearn.pipeline.kinds import Config
from biaslearn.stats.adjust import holm_table
from biaslearn.stats.comparisons import analyse
from biaslearn.stats.design import Design, arrange
from biaslearn.stats.result import ALPHA
from biaslearn.studies.common.claims import Claim
from biaslearn.studies.paper.claims.cells import AGREES
from biaslearn.studies.paper.claims.scope import NOT_THE_PAPERS_DESIGN
from biaslearn.studies.paper.collect import stack_parts
from biaslearn.studies.paper.published import FAMILY, MANIFOLD, METHODS, SEPARATE
from biaslearn.studies.paper.report.stored import read_all_scores
from biaslearn.studies.paper.report.tables import sorted_cells
from biaslearn.studies.paper.variants import summary
from biaslearn.studies.paper.variants.multiverse import distance, effects, patterns
from biaslearn.studies.paper.variants.multiverse.factorial import level_names
from biaslearn.studies.paper.variants.multiverse.plan import (
    FAMILY_CONTROL,
    SHARED_MATCHED,
    controls_of,
    designs_of,
)

CELL = ["method", "versus", "combination_size", "train_size"]
MATCHED_PAIRS = ((MANIFOLD, SHARED_MATCHED), (FAMILY, FAMILY_CONTROL), (FAMILY_CONTROL, SEPARATE))
_DIFFERENCE = "{} − {}, M = {}, n = {}"
_AGREEMENT = ("cells_agreeing", "claims_replicated", "distance")
# For each combination size and training size, every specification's errors.
Errors = dict[tuple[int, int], list[Design]]


@dataclass(frozen=True, eq=False)
class SpecificationResults:
    """Each specification's own results. Every frame starts with the column `specification`.

    Attributes:
        comparisons, matched: the paper's cells, and the comparisons with the controls.
        figures: our value of each figure that the paper prints.
        errors: the test errors of the methods and the controls.
        departures: how any specification differs from the paper's design.
    """

    specifications: pd.DataFrame
    comparisons: pd.DataFrame
    matched: pd.DataFrame
    claims: pd.DataFrame
    figures: pd.DataFrame
    errors: Errors
    departures: list[str]


def read_results(config: Config, folder: Path) -> SpecificationResults:
    designs, column = designs_of(config), "specification"
    control_designs = {number: controls_of(design) for number, design in designs.items()}
    parts = summary.assess_parts(designs, folder / "scores.parquet", column)
    controls = read_all_scores(folder / "control_scores.parquet", control_designs, column)

    levels, rows = level_names(config), []
    cells, matched, figures = {}, {}, {}
    errors: Errors = {}
    for number, found in parts.items():
        scores = found.evidence.scores
        measured = distance.measure_figures(scores)
        cells[number] = sorted_cells(distance.with_normal_scores(found.cells))
        by_size = _by_size(pd.concat([scores, controls[number]]))
        matched[number] = _matched(by_size)
        figures[number] = pd.DataFrame(
            {"figure": figure.name, "published": figure.value, "measured": ours}
            for figure, ours in measured.items()
        )
        for sizes, design in by_size.items():
            errors.setdefault(sizes, []).append(design)
        rows.append(
            {
                "specification": number,
                "seed": designs[number]["seed"],
                **levels[number],
                "cells_agreeing": (cells[number]["agreement"] == AGREES).sum(),
                "claims_replicated": sum(one.verdict == "replicated" for one in found.claims),
                "manifold_diverged": _share_diverged(found.evidence.diagnostics, MANIFOLD),
                "distance": distance.distance(cells[number], measured),
            }
        )
    specifications = pd.DataFrame(rows)
    combination = specifications.groupby(list(levels[1]), sort=False).ngroup()
    closest = specifications["distance"].groupby(combination).mean().idxmin()
    specifications["closest"] = combination == closest
    return SpecificationResults(
        specifications,
        comparisons=stack_parts(cells, column),
        matched=stack_parts(matched, column),
        claims=summary.claims_by_part(parts, column),
        figures=stack_parts(figures, column),
        errors=errors,
        departures=summary.departures_of(parts),
    )


def _share_diverged(diagnostics: pd.DataFrame, method: str) -> float:
    totals = diagnostics[diagnostics["method"] == method].groupby("measurement")["value"].sum()
    return totals.get("diverged", np.nan) / totals.get("runs", np.nan)


def _by_size(scores: pd.DataFrame) -> dict[tuple[int, int], Design]:
    found = {(d.split["combination_size"], d.split["train_size"]): d for d in arrange(scores)}
    return dict(sorted(found.items()))


def _matched(by_size: dict[tuple[int, int], Design]) -> pd.DataFrame:
    tests = {
        (*pair, *sizes): analyse(design, *pair).comparison
        for pair in MATCHED_PAIRS
        for sizes, design in by_size.items()
    }
    return holm_table(CELL, tests)


def _spread(rows: pd.DataFrame) -> dict[str, float]:
    """One comparison over the specifications.

    Data sets and functions are random factors in each one's test, so its standard error estimates
    what another seed alone would change.
    """
    difference, significant = rows["mean_difference"], rows["p_value"] < ALPHA
    return {
        "mean_difference": difference.mean(),
        "sd": difference.std(),
        "seed_sd": np.sqrt((rows["std_error"] ** 2).mean()),
        "lower": (significant & (difference < 0)).sum(),
        "higher": (significant & (difference > 0)).sum(),
    }


def summarise_cells(
    config: Config, comparisons: pd.DataFrame, all_effects: pd.DataFrame
) -> pd.DataFrame:
    found, names = [], ["table", *CELL, "published_p"]
    for values, rows in comparisons.groupby(names, sort=False):
        cell, agrees = dict(zip(names, values, strict=True)), rows["agreement"] == AGREES
        subject = _DIFFERENCE.format(*(cell[name] for name in CELL))
        found.append(
            cell
            | {"share_agreeing": agrees.mean()}
            | patterns.pattern_of(config, agrees, all_effects[all_effects["subject"] == subject])
            | _spread(rows)
        )
    return pd.DataFrame(found)


def summarise_matched(matched: pd.DataFrame) -> pd.DataFrame:
    return pd.DataFrame(
        dict(zip(CELL, cell, strict=True)) | _spread(rows)
        for cell, rows in matched.groupby(CELL, sort=False)
    )


def summarise_claims(
    config: Config, results: SpecificationResults
) -> tuple[list[Claim], pd.DataFrame]:
    """The claims over all specifications, and the columns that claims.csv gains."""
    claims, columns = [], []
    for _, rows in results.claims.groupby("claim", sort=False):
        holds = rows["verdict"] == "replicated"
        held, failed = int(holds.sum()), int((rows["verdict"] == "not_replicated").sum())
        found = patterns.pattern_of(config, holds)
        if found["pattern"] == patterns.NEARLY_NONE and 2 * failed < len(rows):
            found["pattern"] = patterns.UNSETTLED
        needed = patterns.nearly_all(len(rows))
        claim = summary.count_claim(rows, "specification", needed, "nearly all")
        if found["depends_on"]:
            depends = f"depends on {found['depends_on']} ({found['by_level']})"
            claim = replace(claim, measured=f"{claim.measured}; {depends}")
        claims.append(claim)
        shares = {"share_replicated": held / len(rows), "share_failed": failed / len(rows)}
        columns.append(shares | found)
    if results.departures:
        claims = summary.with_caveat(claims, NOT_THE_PAPERS_DESIGN)
    return claims, pd.DataFrame(columns)


def all_effects(config: Config, results: SpecificationResults) -> pd.DataFrame:
    """Each factor's effect on each `measure` of each `subject`."""
    frames = {
        ("agreement", name): effects.untested_effects(config, results.specifications[name])
        for name in _AGREEMENT
    }
    for method, (sizes, designs) in product(METHODS, results.errors.items()):
        subject = "{}, M = {}, n = {}".format(method, *sizes)
        frames["error", subject] = effects.factor_effects(config, designs, method)
    cells = pd.concat([results.comparisons, results.matched])[CELL].drop_duplicates()
    for method, versus, n_tasks, size in cells.itertuples(index=False):
        subject = _DIFFERENCE.format(method, versus, n_tasks, size)
        designs = results.errors[n_tasks, size]
        frames["difference", subject] = effects.factor_effects(config, designs, method, versus)
    return pd.concat(frames, names=["measure", "subject"]).reset_index([0, 1])
