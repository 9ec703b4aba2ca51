"""The tables and the page of the kinds whose study file states its own claims."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from biaslearn.errors import InputError
from biaslearn.pipeline.kinds import Config
from biaslearn.report.page import Page
from biaslearn.report.tables import ReportTable
from biaslearn.stats.adjust import holm_table
from biaslearn.stats.design import Design, arrange
from biaslearn.studies.common.claims import tally
from biaslearn.studies.common.report import StudyReport
from biaslearn.studies.paper.report.figures import error_by_method, error_by_size
from biaslearn.studies.paper.report.findings import describe_tasks
from biaslearn.studies.paper.report.stored import (
    read_all_scores,
    read_diagnostics,
    read_rows,
    read_scores,
)
from biaslearn.studies.paper.report.units import RATE, ErrorUnit, unit_of
from biaslearn.studies.paper.variants.claim_tests import compare, judge
from biaslearn.studies.paper.variants.contrasts import NEIGHBOUR, as_scored

# With this many training sizes, errors are drawn as learning curves.
_CURVE = 4
_SIZES = ("train_size", "combination_size")
_NAMES = {"train_size": "n", "combination_size": "M", "p_value": "p", "p_holm": "Holm p"}


@dataclass(frozen=True, eq=False)
class PartScores:
    """One part of a study.

    Attributes:
        candidates: a method's count of them, by its name and the two sizes.
        seeds: if any, the designs' rows are these seeds' means.
    """

    name: str
    about: Sequence[str]
    designs: Sequence[Design]
    baseline: str
    candidates: Mapping[tuple[str, int, int], int]
    seeds: Sequence[int] = ()
    unit: ErrorUnit = RATE


def of_contrasts(config: Config, folder: Path, out: Path) -> None:
    _write(config, [_contrast_part(part, folder) for part in config["parts"]], folder, out)


def _contrast_part(part: Config, folder: Path) -> PartScores:
    name, design, seeds = part["name"], as_scored(part), part.get("seeds", [])
    if seeds:
        by_seed = read_all_scores(
            folder / "scores.csv", dict.fromkeys(seeds, design), "seed", part=name
        )
        designs = [_over_seeds(same) for same in zip(*map(arrange, by_seed.values()), strict=True)]
    else:
        designs = arrange(read_scores(folder / "scores.csv", design, part=name))
    measured = read_diagnostics(folder / "diagnostics.csv", design, part=name)
    candidates = {
        (row.method, row.train_size, row.combination_size): int(row.value)
        for row in measured[measured["measurement"] == "candidates"]
        .dropna(subset="value")
        .itertuples()
    }
    if part.get(NEIGHBOUR):
        candidates |= {(NEIGHBOUR, *one.split.values()): 1 for one in designs}
    if len(candidates) != len(designs) * len(design["methods"]):
        raise InputError(f"{folder / 'diagnostics.csv'}: lacks a count of candidates for {name}")
    about = [part["about"], _facts(design, seeds)]
    return PartScores(name, about, designs, design["baseline"], candidates, seeds, unit_of(design))


def _over_seeds(designs: Sequence[Design]) -> Design:
    """Each seed's mean errors as one data set and combination, which takes the paired t test."""
    means = {
        method: np.array([[design.errors[method].mean()] for design in designs])
        for method in designs[0].errors
    }
    return Design(designs[0].split, means, np.zeros(1, int))


def _facts(design: Config, seeds: Sequence[int]) -> str:
    drawn = f"Tests are paired over {len(seeds)} seeds" if seeds else f"Seed {design['seed']}"
    return f"{describe_tasks(design)}. {len(design['architectures'])} architectures. {drawn}."


def of_transfer(config: Config, folder: Path, out: Path) -> None:
    design, path = config["design"], folder / "scores.csv"
    numeric = [*_SIZES, "dataset", "combination", "error", "n_candidates"]
    scores = read_rows(path, design, ["method", "task"], numeric, {})[1].dropna()
    n_new = design["n_functions"] // design["combination_sizes"][0] * config["n_new"]
    planned = {
        (method, size, config["n_sources"] + 1): n_new * design["n_datasets"]
        for method in design["methods"]
        for size in config["train_sizes"]
    }
    valid = scores[scores["error"].between(0, 1)].groupby(["method", *_SIZES])
    if valid.size().to_dict() != planned or len(scores) != sum(planned.values()):
        raise InputError(f"{path}: does not hold one error for each method, size and new task")
    about = [
        f"{config['n_sources']} source tasks with {config['source_size']} examples each train "
        "together, and what they share is frozen. A new task then trains on n other examples, and "
        "has n more for stopping and for choosing among the candidates.",
        f"{n_new} new functions on {design['n_datasets']} data sets, with "
        f"{len(design['architectures'])} architectures and seed {design['seed']}.",
    ]
    candidates = valid["n_candidates"].first().astype(int).to_dict()
    part = PartScores("new_tasks", about, arrange(scores), design["baseline"], candidates)
    _write(config, [part], folder, out)


def _write(config: Mapping[str, Any], parts: Sequence[PartScores], folder: Path, out: Path) -> None:
    """Write errors.csv, comparisons.csv, claim_tests.csv, claims.csv and report.html."""
    units = {part.name: part.unit for part in parts}
    claims, tests = judge(config["claims"], {part.name: part.designs for part in parts}, units)
    page = StudyReport(config["title"], claims, f"Study “{config['name']}”")
    page.callout(
        f"Claims: {tally(claims)}. They are this study's own, so “replicated” means that the "
        "scores support one, and “not replicated” that they contradict it."
    )
    page.claims_section("The claims")
    page.table(_test_table(tests, units), name="claim_tests", folded="The tests behind the claims")
    errors, comparisons = [], []
    for part in parts:
        errors.append(_errors(part))
        comparisons.append(_against_baseline(part))
        _show_part(page, part, errors[-1], comparisons[-1])
    tables = {"errors": pd.concat(errors), "comparisons": pd.concat(comparisons)}
    page.save(folder, out, claim_tests=tests, **tables)


def _errors(part: PartScores) -> pd.DataFrame:
    rows = []
    for design in part.designs:
        for method in design.errors:
            cells = design.cells(method)[0]
            mean = compare(cells, np.zeros_like(cells), "two-sided")
            rows.append(
                {"part": part.name, **design.split, "method": method}
                | {"candidates": part.candidates[method, *design.split.values()]}
                | {"error": mean.mean_difference, "ci_low": mean.ci_low, "ci_high": mean.ci_high}
                | ({"lowest": cells.min(), "highest": cells.max()} if part.seeds else {})
            )
    return pd.DataFrame(rows)


def _against_baseline(part: PartScores) -> pd.DataFrame:
    tests = {}
    for design in part.designs:
        baseline = design.cells(part.baseline)[0]
        for method in (name for name in design.errors if name != part.baseline):
            test = compare(design.cells(method)[0], baseline, "less")
            tests[part.name, *design.split.values(), method, part.baseline] = test
    return holm_table(["part", *part.designs[0].split, "method", "versus"], tests)


def _show_part(
    page: Page, part: PartScores, errors: pd.DataFrame, comparisons: pd.DataFrame
) -> None:
    page.section(part.name.replace("_", " ").capitalize())
    for text in filter(None, part.about):
        page.paragraph(text)
    unit = part.unit
    order = list(errors.groupby("method")["error"].mean().sort_values(kind="stable").index)
    draw = error_by_size if errors["train_size"].nunique() >= _CURVE else error_by_method
    page.figure(
        [
            draw(rows, order, f"{m} tasks together", unit)
            for m, rows in errors.groupby("combination_size")
        ],
        f"Each method's test {unit.measure} at each training size",
        f"Mean test {unit.measure} with 95% intervals, cut at 0. They include how hard the tasks "
        "are, so judge methods by their paired difference.",
    )
    errors = errors.assign(
        sizes=[f"n = {r.train_size}, M = {r.combination_size}" for r in errors.itertuples()]
    )
    by_size = errors.pivot(index="method", columns="sizes", values="error")
    by_size = by_size.loc[order, errors["sizes"].unique()]
    counts = errors.groupby("method")["candidates"].agg(
        lambda n: "–".join(map(str, sorted({n.min(), n.max()})))
    )
    frame = by_size.join(counts).reset_index()
    caption = f"Mean test {unit.measure} with n examples and M tasks, and the candidates tried."
    page.table(
        ReportTable(frame, caption, dict.fromkeys(by_size, unit.error)), name=f"{part.name}_errors"
    )
    if part.seeds:
        page.table(_seed_table(part), name=f"{part.name}_seeds")
    differences = dict.fromkeys(["mean_difference", "ci_low", "ci_high"], unit.difference)
    headings = _headings("method", *_SIZES, *differences, "p_value", "p_holm", "note")
    caption = f"Differences and their 95% intervals in {unit.differences_in}; p is one-sided."
    table = ReportTable.of_columns(comparisons, headings, caption, **differences)
    page.table(
        table, name=f"{part.name}_comparisons", folded=f"Each method against {part.baseline}"
    )


def _seed_table(part: PartScores) -> ReportTable:
    seeds = [f"seed {seed}" for seed in part.seeds]
    frame = pd.DataFrame(
        {"method": method, **design.split, **dict(zip(seeds, errors.ravel(), strict=True))}
        for design in part.designs
        for method, errors in design.errors.items()
    )
    caption = f"Mean test {part.unit.measure} on each seed."
    return ReportTable(frame.rename(columns=_NAMES), caption, dict.fromkeys(seeds, part.unit.error))


def _test_table(tests: pd.DataFrame, units: Mapping[str, ErrorUnit]) -> ReportTable:
    errors = {
        name: [units[part].error(value) for part, value in tests[["part", name]].to_numpy()]
        for name in ("error", "versus_error", "bound")
    }
    headings = _headings("claim", "method", "versus", *_SIZES, *errors, "p_value", "p_opposite")
    caption = "p tests that the error is below the bound, and p_opposite that it is above."
    return ReportTable.of_columns(tests.assign(**errors), headings, caption)


def _headings(*columns: str) -> dict[str, str]:
    return {name: _NAMES.get(name, name) for name in columns}
