"""What a multiverse's stored scores say, as tables."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd

from biaslearn.pipeline.kinds import Config
from biaslearn.stats.adjust import holm_table
from biaslearn.stats.comparisons import analyse
from biaslearn.stats.design import arrange
from biaslearn.stats.result import ALPHA
from biaslearn.studies.common.claims import Claim
from biaslearn.studies.paper.claims.cells import AGREES
from biaslearn.studies.paper.claims.scope import NOT_THE_PAPERS_DESIGN
from biaslearn.studies.paper.collect import stack_parts
from biaslearn.studies.paper.published import FAMILY, MANIFOLD, SEPARATE
from biaslearn.studies.paper.report.stored import read_all_scores
from biaslearn.studies.paper.report.tables import sorted_cells
from biaslearn.studies.paper.variants import summary
from biaslearn.studies.paper.variants.multiverse import distance, effects
from biaslearn.studies.paper.variants.multiverse.factorial import level_names
from biaslearn.studies.paper.variants.multiverse.plan import (
    FAMILY_CONTROL,
    SHARED_MATCHED,
    controls_of,
    designs_of,
)

CELL = ["method", "versus", "combination_size", "train_size"]
MATCHED_PAIRS = ((MANIFOLD, SHARED_MATCHED), (FAMILY, FAMILY_CONTROL), (FAMILY_CONTROL, SEPARATE))
_SUPPORT = {"replicated": 1, "inconclusive": 0, "not_replicated": -1}


@dataclass(frozen=True, eq=False)
class SpecificationResults:
    """Each specification's own results. Every frame starts with the column `specification`.

    Attributes:
        comparisons, matched: the paper's cells, and the comparisons with the controls.
        figures: our value of each figure that the paper prints.
        errors: each method's mean test error at each training size.
        departures: how any specification differs from the paper's design.
    """

    specifications: pd.DataFrame
    comparisons: pd.DataFrame
    matched: pd.DataFrame
    claims: pd.DataFrame
    figures: pd.DataFrame
    errors: pd.DataFrame
    departures: list[str]


def read_results(config: Config, folder: Path) -> SpecificationResults:
    designs, column = designs_of(config), "specification"
    control_designs = {number: controls_of(design) for number, design in designs.items()}
    parts = summary.assess_parts(designs, folder / "scores.parquet", column)
    controls = read_all_scores(folder / "control_scores.parquet", control_designs, column)

    levels, rows = level_names(config), []
    cells, matched, figures, errors = {}, {}, {}, {}
    for number, found in parts.items():
        scores = found.evidence.scores
        measured = distance.measure_figures(scores)
        cells[number] = sorted_cells(distance.with_normal_scores(found.cells))
        matched[number] = _matched(pd.concat([scores, controls[number]]))
        figures[number] = pd.DataFrame(
            {"figure": figure.name, "published": figure.value, "measured": ours}
            for figure, ours in measured.items()
        )
        errors[number] = scores.groupby(["method", "train_size"], as_index=False)["error"].mean()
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
    specifications["closest"] = specifications.index == specifications["distance"].idxmin()
    return SpecificationResults(
        specifications,
        comparisons=stack_parts(cells, column),
        matched=stack_parts(matched, column),
        claims=summary.claims_by_part(parts, column),
        figures=stack_parts(figures, column),
        errors=stack_parts(errors, column),
        departures=summary.departures_of(parts),
    )


def _share_diverged(diagnostics: pd.DataFrame, method: str) -> float:
    totals = diagnostics[diagnostics["method"] == method].groupby("measurement")["value"].sum()
    return totals.get("diverged", np.nan) / totals.get("runs", np.nan)


def _matched(scores: pd.DataFrame) -> pd.DataFrame:
    designs = sorted(arrange(scores), key=lambda design: design.split["combination_size"])
    tests = {
        (*pair, *(design.split[size] for size in CELL[2:])): analyse(design, *pair).comparison
        for pair in MATCHED_PAIRS
        for design in designs
    }
    return holm_table(CELL, tests)


def _effects(config: Config, values: pd.Series) -> pd.DataFrame:
    return effects.factor_effects(values, [factor["name"] for factor in config["factors"]])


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


def summarise_cells(config: Config, comparisons: pd.DataFrame) -> pd.DataFrame:
    found, names = [], ["table", *CELL, "published_p"]
    for cell, rows in comparisons.groupby(names, sort=False):
        agrees = rows["agreement"] == AGREES
        found.append(
            dict(zip(names, cell, strict=True))
            | {"share_agreeing": agrees.mean()}
            | effects.dependence(agrees, _effects(config, rows["support"]), config["factors"])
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
        support = rows["verdict"].map(_SUPPORT)
        found = effects.dependence(support > 0, _effects(config, support), config["factors"])
        held, failed = int((support > 0).sum()), int((support < 0).sum())
        if found["pattern"] == effects.NEARLY_NONE and 2 * failed < len(rows):
            found["pattern"] = effects.UNSETTLED
        needed = len(rows) - effects.MAX_EXCEPTIONS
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
    frames = {(measure, of): _effects(config, values) for measure, of, values in _outcomes(results)}
    return pd.concat(frames, names=["measure", "subject"]).reset_index([0, 1])


def _outcomes(results: SpecificationResults) -> Iterator[tuple[str, str, pd.Series]]:
    for name in ("cells_agreeing", "claims_replicated", "distance"):
        yield "agreement", name, results.specifications[name]
    for (method, size), rows in results.errors.groupby(["method", "train_size"]):
        yield "error", f"{method}, n = {size}", rows["error"]
    for measure, frame, column in (
        ("difference", results.comparisons, "mean_difference"),
        ("difference", results.matched, "mean_difference"),
        ("support", results.comparisons, "support"),
    ):
        for cell, rows in frame.groupby(CELL, sort=False):
            yield measure, "{} − {}, M = {}, n = {}".format(*cell), rows[column]
    for claim, rows in results.claims.groupby("claim", sort=False):
        yield "support", claim, rows["verdict"].map(_SUPPORT)
