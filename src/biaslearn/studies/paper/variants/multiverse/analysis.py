"""What a multiverse's stored scores say, as tables."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from biaslearn.pipeline.kinds import Config
from biaslearn.stats.adjust import holm_table
from biaslearn.stats.comparisons import analyse
from biaslearn.stats.design import arrange
from biaslearn.stats.result import ALPHA
from biaslearn.studies.common.claims import Claim, claims_frame
from biaslearn.studies.common.rules import decide
from biaslearn.studies.paper.claims.assessment import assess
from biaslearn.studies.paper.claims.cells import AGREES
from biaslearn.studies.paper.published import FAMILY, MANIFOLD, SEPARATE
from biaslearn.studies.paper.report.stored import read_all_diagnostics, read_all_scores
from biaslearn.studies.paper.report.tables import sorted_cells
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
_OVER_SPECIFICATIONS = (
    "Over specifications, the verdict is that of nearly all of them, or else inconclusive."
)


@dataclass(frozen=True, eq=False)
class Results:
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


def read_results(config: Config, folder: Path) -> Results:
    designs, column = designs_of(config), "specification"
    control_designs = {number: controls_of(design) for number, design in designs.items()}
    all_scores = read_all_scores(folder / "scores.parquet", designs, column)
    controls = read_all_scores(folder / "control_scores.parquet", control_designs, column)
    diagnostics = read_all_diagnostics(folder / "diagnostics.csv", designs, column)

    levels, rows = level_names(config), []
    departures: dict[str, None] = {}
    cells, matched, claims, figures, errors = {}, {}, {}, {}, {}
    for number, design in designs.items():
        scores = all_scores[number]
        found = assess(design, scores, diagnostics[number])
        measured = distance.measure_figures(scores)
        cells[number] = sorted_cells(distance.with_normal_scores(found.cells))
        matched[number] = _matched(pd.concat([scores, controls[number]]))
        claims[number] = claims_frame(found.claims)
        figures[number] = pd.DataFrame(
            {"figure": figure.name, "published": figure.value, "measured": ours}
            for figure, ours in measured.items()
        )
        errors[number] = scores.groupby(["method", "train_size"], as_index=False)["error"].mean()
        departures |= dict.fromkeys(found.departures)
        rows.append(
            {
                "specification": number,
                "seed": design["seed"],
                **levels[number],
                "cells_agreeing": (cells[number]["agreement"] == AGREES).sum(),
                "claims_replicated": (claims[number]["verdict"] == "replicated").sum(),
                "manifold_diverged": _share_diverged(diagnostics[number], MANIFOLD),
                "distance": distance.distance(cells[number], measured),
            }
        )
    specifications = pd.DataFrame(rows)
    specifications["closest"] = specifications.index == specifications["distance"].idxmin()
    return Results(
        specifications,
        comparisons=_stacked(cells),
        matched=_stacked(matched),
        claims=_stacked(claims),
        figures=_stacked(figures),
        errors=_stacked(errors),
        departures=list(departures),
    )


def _stacked(frames: Mapping[int, pd.DataFrame]) -> pd.DataFrame:
    return pd.concat(frames, names=["specification"]).reset_index(0).reset_index(drop=True)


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


def summarise_claims(config: Config, results: Results) -> tuple[list[Claim], pd.DataFrame]:
    """The claims over all specifications, and the columns that claims.csv gains."""
    claims, columns = [], []
    for claim, rows in results.claims.groupby("claim", sort=False):
        support = rows["verdict"].map(_SUPPORT)
        found = effects.dependence(support > 0, _effects(config, support), config["factors"])
        held, failed = int((support > 0).sum()), int((support < 0).sum())
        if found["pattern"] == effects.NEARLY_NONE and 2 * failed < len(rows):
            found["pattern"] = effects.UNSETTLED
        measured = f"holds in {held} of {len(rows)} specifications, fails in {failed}"
        if found["depends_on"]:
            measured += f"; depends on {found['depends_on']} ({found['by_level']})"
        if results.departures:
            measured += " [not the paper's design]"
        needed = len(rows) - effects.MAX_EXCEPTIONS
        verdict = decide(replicated=held >= needed, refuted=failed >= needed)
        rule = f"In each specification: {rows['rule'].iloc[0]} {_OVER_SPECIFICATIONS}"
        claims.append(Claim(claim, rows["published"].iloc[0], measured, verdict, rule))
        shares = {"share_replicated": held / len(rows), "share_failed": failed / len(rows)}
        columns.append(shares | found)
    return claims, pd.DataFrame(columns)


def all_effects(config: Config, results: Results) -> pd.DataFrame:
    """Each factor's effect on each `measure` of each `subject`."""
    frames = {(measure, of): _effects(config, values) for measure, of, values in _outcomes(results)}
    return pd.concat(frames, names=["measure", "subject"]).reset_index([0, 1])


def _outcomes(results: Results) -> Iterator[tuple[str, str, pd.Series]]:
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
