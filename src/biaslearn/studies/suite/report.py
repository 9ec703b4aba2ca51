"""The ranks, the tests and the page of a suite, from suite.csv and scores.csv."""

from pathlib import Path
from typing import TYPE_CHECKING

import pandas as pd

from biaslearn.messages import counted
from biaslearn.pipeline.kinds import Config
from biaslearn.report.tables import ReportTable
from biaslearn.stats.ranks import cliques, mean_ranks, wilcoxon_tests
from biaslearn.stats.result import ALPHA
from biaslearn.studies.common.claims import Claim, verdict_of
from biaslearn.studies.common.report import StudyReport
from biaslearn.studies.suite.collect import FAILED

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_VERDICTS = {"helps": "helps on", "harms": "harms on", "no_evidence": "shows no evidence on"}


def write_report(config: Config, folder: Path, out: Path) -> None:
    suite, scores = _read(folder / "suite.csv"), _read(folder / "scores.csv")
    losses = scores.pivot(index="table", columns="method", values="loss")
    losses = losses[scores["method"].unique()].astype(float).dropna(axis="columns", how="all")
    ranks, tests = mean_ranks(losses), wilcoxon_tests(losses)
    title = f"Does sharing help on the tables of {config['name']}?"
    page = StudyReport(title, _claims(ranks, tests), _tally(suite))
    for line in _failures(suite):
        page.callout(line, "warning")
    if len(ranks):
        _methods(page, ranks, tests)
    page.section("Each table")
    headings = {"table": "Table", "tasks": "Tasks", "split": "Split", "metric": "Metric"}
    headings |= {"verdict": "Verdict", "gain": "Gain", "ci_low": "From", "ci_high": "To"}
    caption = (
        "The gain from sharing, with its 95% interval, in each table's own metric. Each table's "
        "report and model are in the folder tables/NAME."
    )
    table = ReportTable.of_columns(suite, headings | {"simplest": "Simplest way"}, caption)
    page.table(table, name="suite", tones={"helps": "good", "harms": "bad", FAILED: "warning"})
    page.save(folder, out, ranks=ranks, comparisons=tests)


def summary(folder: Path) -> str:
    suite = _read(folder / "suite.csv")
    return "\n".join([_tally(suite), *_failures(suite)])


def _read(path: Path) -> pd.DataFrame:
    texts = dict.fromkeys(["table", "method", "error"], str)
    return pd.read_csv(path, dtype=texts, keep_default_na=False, na_values=[""])


def _tally(suite: pd.DataFrame) -> str:
    counts = suite["verdict"].value_counts()
    parts = [f"{words} {counts.get(verdict, 0)}" for verdict, words in _VERDICTS.items()]
    return f"Of {counted(len(suite), 'table')}, sharing {parts[0]}, {parts[1]} and {parts[2]}."


def _failures(suite: pd.DataFrame) -> list[str]:
    failed = suite[suite["verdict"] == FAILED]
    return [f"The table {row.table} failed: {row.error}" for row in failed.itertuples()]


def _claims(ranks: pd.DataFrame, tests: pd.DataFrame) -> list[Claim]:
    """For each other method, whether the best ranked one beats it."""
    best = tests[tests["method"].isin(ranks["method"][:1])]
    return [
        Claim(
            f"{test.method} beats {test.versus}",
            "asked of these tables",
            f"its loss differs by {test.mean_difference:+.1%} on average",
            verdict_of(test.mean_difference < 0 if test.p_holm < ALPHA else None),
            "Wilcoxon's signed-rank test at 5%, with Holm's adjustment over all pairs of methods",
        )
        for test in best.itertuples()
    ]


def _methods(page: StudyReport, ranks: pd.DataFrame, tests: pd.DataFrame) -> None:
    page.section("Which method is best")
    page.figure(
        _critical_differences(ranks, tests),
        "A critical-difference diagram of the methods' mean ranks",
        "Each method's mean rank by test score; 1 is best. A thick bar joins methods of which no "
        "two are shown to differ.",
        names=["ranks"],
    )
    if ranks["tables"].nunique() > 1:
        page.paragraph(
            "Some methods did not run on every table. A mean rank covers the tables on which its "
            "method ran, and a test covers those on which both methods ran."
        )
    if len(tests) > ALPHA * 2 ** (ranks["tables"].max() - 1):
        page.paragraph(
            "With so many methods, these tables are too few for any test to pass after the "
            "adjustment. Add tables, or name fewer methods."
        )
    headings = {"method": "Method", "mean_rank": "Mean rank", "tables": "Tables"}
    page.table(ReportTable.of_columns(ranks, headings, mean_rank=".2f"), name="ranks")
    headings = {"method": "Method", "versus": "Against", "mean_difference": "Difference in loss"}
    headings |= {"p_value": "p", "p_holm": "p (adjusted)"}
    caption = "Wilcoxon's signed-rank test of each pair. A negative difference favours the first."
    table = ReportTable.of_columns(tests, headings, caption, mean_difference="+.1%")
    page.table(table, name="comparisons", folded="The test of each pair")


def _critical_differences(ranks: pd.DataFrame, tests: pd.DataFrame) -> "Figure":
    from biaslearn.report.figures import COLOURS, GREY, new_figure, shortened

    methods, places = ranks["method"].tolist(), ranks["mean_rank"].to_numpy()
    bars, half = cliques(methods, tests), (len(methods) + 1) // 2
    depth, edges = 0.5 * len(bars) + half + 0.5, (0.8, max(places.max(), len(methods)) + 0.2)
    figure, axes = new_figure(width=8.5, height=0.8 + 0.27 * depth)
    for level, (first, last) in enumerate(bars, start=1):
        axes.plot(places[[first, last]], [0.5 * level] * 2, color=COLOURS[0], linewidth=4, zorder=3)
    for index, (method, place) in enumerate(zip(methods, places, strict=True)):
        is_left = index < half
        row = 0.5 * len(bars) + (index + 1 if is_left else len(methods) - index)
        edge = edges[0] if is_left else edges[1]
        axes.plot([place, place, edge], [0, row, row], color=GREY, linewidth=1)
        label = f" {shortened(method)} ({place:.2f}) "
        axes.text(edge, row, label, ha="right" if is_left else "left", va="center", fontsize=9)
    axes.set(xlim=edges, ylim=(depth, 0), yticks=[], xlabel="Mean rank")
    axes.xaxis.set(ticks_position="top", label_position="top")
    axes.locator_params(axis="x", integer=True)
    axes.spines[["left", "bottom"]].set_visible(False)
    axes.spines["top"].set_visible(True)
    axes.grid(visible=False)
    return figure
