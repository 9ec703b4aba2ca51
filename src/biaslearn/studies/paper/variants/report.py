"""The tables and the page of a study that states its own claims."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from biaslearn.report.figures import new_figure, style
from biaslearn.report.page import Page
from biaslearn.report.tables import ReportTable, format_p, write_csv
from biaslearn.stats.adjust import holm
from biaslearn.stats.design import Design
from biaslearn.studies.common.claims import show_claims, tally, write_claims
from biaslearn.studies.common.provenance import show_provenance
from biaslearn.studies.paper.report.tables import points
from biaslearn.studies.paper.variants.claim_tests import compare, judge

# With this many training sizes, errors are drawn as learning curves.
_CURVE = 4
_NAMES = {"train_size": "n", "combination_size": "M", "p_value": "p", "p_holm": "Holm p"}


@dataclass(frozen=True, eq=False)
class PartScores:
    """`candidates` counts what each method chose from, by its name and the two sizes."""

    name: str
    about: Sequence[str]
    designs: Sequence[Design]
    baseline: str
    candidates: Mapping[tuple[str, int, int], int]


def write_parts_report(
    config: Mapping[str, Any], parts: Sequence[PartScores], folder: Path, out: Path
) -> None:
    """Write errors.csv, comparisons.csv, claim_tests.csv, claims.csv and report.html."""
    claims, tests = judge(config["claims"], {part.name: part.designs for part in parts})
    page = Page(config["title"], f"Study “{config['name']}”, on tasks of Ghosn and Bengio (2000).")
    page.callout(
        f"Claims: {tally(claims)}. They are this study's own, so “replicated” means that the "
        "scores support one, and “not replicated” that they contradict it."
    )
    page.section("The claims")
    show_claims(page, claims)
    page.table(_test_table(tests), folded="The tests behind the claims")
    errors, comparisons = [], []
    for part in parts:
        errors.append(_errors(part))
        comparisons.append(_against_baseline(part))
        _show_part(page, part, errors[-1], comparisons[-1])
    show_provenance(page, folder)

    write_csv(out / "errors.csv", pd.concat(errors))
    write_csv(out / "comparisons.csv", pd.concat(comparisons))
    write_csv(out / "claim_tests.csv", tests)
    write_claims(out / "claims.csv", claims)
    page.write(out / "report.html")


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
            )
    return pd.DataFrame(rows)


def _against_baseline(part: PartScores) -> pd.DataFrame:
    frame = pd.DataFrame(
        {"part": part.name, **design.split, "method": method, "versus": part.baseline}
        | asdict(compare(design.cells(method)[0], design.cells(part.baseline)[0], "less"))
        for design in part.designs
        for method in design.errors
        if method != part.baseline
    )
    frame.insert(list(frame).index("p_value") + 1, "p_holm", holm(frame["p_value"]))
    return frame


def _show_part(
    page: Page, part: PartScores, errors: pd.DataFrame, comparisons: pd.DataFrame
) -> None:
    page.section(part.name.replace("_", " ").capitalize())
    for text in filter(None, part.about):
        page.paragraph(text)
    order = list(errors.groupby("method")["error"].mean().sort_values(kind="stable").index)
    draw = _curves if errors["train_size"].nunique() >= _CURVE else _dots
    page.figure(
        [draw(rows, order) for _, rows in errors.groupby("combination_size")],
        "Each method's test error at each training size",
        "Mean test error with 95% intervals, cut at 0. They include how hard the functions are, "
        "so judge methods by their paired difference.",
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
    caption = "Mean test error with n examples and M tasks, and the candidates chosen from."
    page.table(ReportTable(frame, caption, dict.fromkeys(by_size, ".2%")))
    shown = ["method", "train_size", "combination_size", "mean_difference", "ci_low", "ci_high"]
    page.table(
        ReportTable(
            comparisons[[*shown, "p_value", "p_holm", "note"]].rename(columns=_NAMES),
            "Differences and their 95% intervals in points of test error; p is one-sided.",
            dict.fromkeys(shown[3:], points) | dict.fromkeys(["p", "Holm p"], format_p),
        ),
        folded=f"Each method against {part.baseline}",
    )


def _test_table(tests: pd.DataFrame) -> ReportTable:
    errors = ["error", "versus_error", "bound"]
    shown = ["claim", "method", "versus", "train_size", "combination_size", *errors]
    return ReportTable(
        tests[[*shown, "p_value", "p_opposite"]].rename(columns=_NAMES),
        "p tests that the error is below the bound, and p_opposite that it is above.",
        dict.fromkeys(errors, ".2%") | dict.fromkeys(["p", "p_opposite"], format_p),
    )


def _percent(rows: pd.DataFrame) -> tuple[pd.Series, list[pd.Series]]:
    mean, low, high = (100 * rows[name].clip(0, 1) for name in ("error", "ci_low", "ci_high"))
    return mean, [mean - low, high - mean]


def _dots(errors: pd.DataFrame, methods: Sequence[str]) -> Figure:
    figure, axes = new_figure(height=1.4 + 0.34 * len(methods))
    sizes = errors.groupby("train_size")
    for index, (size, rows) in enumerate(sizes):
        mean, margins = _percent(rows.set_index("method").loc[list(methods)])
        heights = np.arange(len(methods)) + 0.22 * (index - (len(sizes) - 1) / 2)
        label = f"{size} examples"
        axes.errorbar(mean, heights, xerr=margins, linestyle="", label=label, **style(index))
    axes.set_yticks(range(len(methods)), methods)
    axes.set(xlabel="test error (%)", ylim=(len(methods) - 0.5, -0.5))
    axes.set_title(f"{errors['combination_size'].iloc[0]} tasks together")
    figure.legend(loc="outside lower center", ncols=3, frameon=False)
    return figure


def _curves(errors: pd.DataFrame, methods: Sequence[str]) -> Figure:
    figure, axes = new_figure(width=6.2, height=4.2)
    for index, method in enumerate(methods):
        rows = errors[errors["method"] == method]
        mean, margins = _percent(rows)
        axes.errorbar(rows["train_size"], mean, margins, capsize=2, label=method, **style(index))
    axes.set(xscale="log", xlabel="training examples", ylabel="test error (%)")
    axes.set_xticks(sizes := errors["train_size"].unique(), sizes)
    axes.minorticks_off()
    figure.legend(loc="outside lower center", ncols=3, frameon=False)
    return figure
