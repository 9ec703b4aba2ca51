"""The report's sections on which way of sharing helps, and on which tasks gain."""

import math
from dataclasses import replace
from typing import Any

import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, MaxNLocator, NullFormatter

from biaslearn.report.figures import GREY, new_figure, shortened, style
from biaslearn.report.intervals import interval_plot
from biaslearn.report.page import Page
from biaslearn.report.tables import ReportTable
from biaslearn.studies.table.evidence import (
    BEST_SEPARATE,
    BEST_SHARING,
    MIN_OUTSIDE_COMMONEST_CLASS,
    MIN_ROWS_TO_JUDGE,
    TOO_SMALL,
)
from biaslearn.studies.table.report import wording
from biaslearn.studies.table.verdict import Outcome

_NOT_BEHIND, _BEHIND = "not shown to be behind", "behind the best"
_STYLES = {
    _NOT_BEHIND: style(0),
    _BEHIND: {"color": GREY, "marker": "s"},
    "gains": style(2),
    "harmed": style(1),
    "no evidence": {"color": GREY, "marker": "o"},
    TOO_SMALL: {"color": "#aaaaaa", "marker": "x"},
}
_TIGHT_LEGEND: Any = {"fontsize": 9, "handletextpad": 0.1, "columnspacing": 0.8}
_TASKS_IN_FULL, _TASKS_NAMED = 25, 4
_INTERVAL = {"gain": "Gain", "ci_low": "From", "ci_high": "To"}
_GAINS = (*_INTERVAL, "behind_best", "shrunk_gain", "shrunk_low", "shrunk_high")


def ways_figure(page: Page, outcome: Outcome) -> None:
    if (ways := outcome.ways.dropna(subset="gain")).empty:
        return
    names = {"method": "category", "gain": "mean", "ci_low": "low", "ci_high": "high"}
    series = ways["is_behind"].map({True: _BEHIND, False: _NOT_BEHIND})
    page.figure(
        _intervals(ways.rename(columns=names).assign(series=series), outcome, width=5.0),
        "The gain of each way of sharing over the separate procedure",
        "The ways of sharing, simplest first, with 95% intervals. Right of the line, a way does "
        "better than the separate procedure.",
        names=["ways"],
        aside=True,
    )


def ways(page: Page, outcome: Outcome) -> None:
    if outcome.ways.empty:
        return
    page.section("Which way of sharing")
    headings = {"method": "Method", "shares": "What the tasks share", **_INTERVAL}
    headings |= {"behind_best": "Behind the best by", "p_value": "p (adjusted)"}
    caption = (
        f"Each way's gain in {outcome.evidence.metric.title} over the separate procedure, with a "
        "95% interval, simplest first. A p-value under 0.05 shows that a way is behind the best."
    )
    if outcome.simplest:
        caption += " The simplest way that is not shown to be behind is in bold."
    bold = pd.DataFrame({"Method": outcome.ways["method"] == outcome.simplest})
    page.table(replace(_table(outcome, outcome.ways, headings, caption), bold=bold), name="ways")


def tasks(page: Page, outcome: Outcome) -> None:
    if outcome.primary is None or len(outcome.tasks) < 2:
        return
    title, frame = outcome.evidence.metric.title, outcome.tasks
    words = frame["verdict"].str.replace("_", " ").mask(frame["note"] == TOO_SMALL, TOO_SMALL)
    frame = frame.assign(verdict=words)
    page.section("Which tasks gain")
    if len(scored := frame.dropna(subset="gain")):
        page.figure(
            _by_size(outcome, scored),
            "Each task's gain from sharing, against its size",
            "Each mark is a task. Each blue line is the gain of a band of sizes, and its box is "
            "the 95% interval. Above zero, sharing did better.",
            names=["sizes"],
            aside=True,
        )
    page.paragraph(wording.who_gains(outcome))
    headings = {"rows_from": "Rows from", "rows_to": "Rows to", "tasks": "Tasks", **_INTERVAL}
    caption = f"The gain in {title} by size of task, with a 95% interval."
    page.table(_table(outcome, outcome.sizes, headings, caption), name="sizes")
    _each_task(page, outcome, frame)


def _each_task(page: Page, outcome: Outcome, frame: pd.DataFrame) -> None:
    page.folded_section("Each task's gain")
    page.paragraph(
        "A task's own gain is noisy, the more so the fewer rows it has. Its shrunk gain is drawn "
        "towards the gains of the other tasks, and is the better estimate. Tasks are sorted by it."
    )
    if 0 < len(drawn := frame.dropna(subset="shrunk_low")) <= _TASKS_IN_FULL:
        names = {"task": "category", "verdict": "series", "shrunk_gain": "mean"}
        drawn = drawn.rename(columns=names | {"shrunk_low": "low", "shrunk_high": "high"})
        alt = "Each task's shrunk gain from sharing, with its 95% interval"
        page.figure(_intervals(drawn, outcome, width=6.4), alt, f"{alt}.", names=["tasks"])
    headings = {"task": "Task", "rows": "Rows", BEST_SEPARATE: "Separate", BEST_SHARING: "Sharing"}
    headings |= {"shrunk_gain": "Shrunk gain", **_INTERVAL, "gain": "Own gain"}
    caption = (
        f"Each task's {outcome.evidence.metric.title} under the two procedures, and its own gain "
        "with a 95% interval. The p-values are adjusted so that at most 5% of the verdicts 'gains' "
        "and 'harmed' are expected to be false. Where most tasks gain, that asks less evidence of "
        f"each. A verdict needs {MIN_ROWS_TO_JUDGE} tested rows or groups"
    )
    if outcome.about["kind"] != "regression":
        caption += f", and {MIN_OUTSIDE_COMMONEST_CLASS} rows outside the commonest class"
    headings |= {"p_adjusted": "p (adjusted)", "verdict": "Verdict"}
    table = _table(outcome, frame, headings, f"{caption}.")
    page.table(table, name="tasks", tones={"gains": "good", "harmed": "bad"})


def _table(
    outcome: Outcome, frame: pd.DataFrame, headings: dict[str, str], caption: str
) -> ReportTable:
    gain = wording.gain_format(outcome)
    return ReportTable.of_columns(frame, headings, caption, **dict.fromkeys(_GAINS, gain))


def _intervals(frame: pd.DataFrame, outcome: Outcome, width: float) -> Figure:
    label, height = f"Gain in {outcome.evidence.metric.title}", 1.3 + 0.26 * len(frame)
    return interval_plot(frame, label, reference=0, styles=_STYLES, width=width, height=height)


def _by_size(outcome: Outcome, tasks: pd.DataFrame) -> Figure:
    figure, axes = new_figure(width=5.0, height=3.5)
    size = 5 if len(tasks) <= 100 else 3
    for verdict, rows in tasks.groupby("verdict"):
        look = _STYLES[verdict] | {"linestyle": "", "markersize": size}
        axes.plot(rows["rows"], rows["gain"], label=verdict, **look)
    for band in outcome.sizes.itertuples():
        ends, colour = (band.rows_from / 1.04, band.rows_to * 1.04), style(0)["color"]
        axes.fill_between(ends, band.ci_low, band.ci_high, color=colour, alpha=0.18, linewidth=0)
        axes.plot(ends, [band.gain] * 2, color=colour, linewidth=2)
    if len(tasks) <= _TASKS_NAMED:
        middle = math.sqrt(tasks["rows"].min() * tasks["rows"].max())
        for index, task in enumerate(tasks.sort_values(["rows", "gain"]).itertuples()):
            side = -1 if task.rows > middle or (task.rows == middle and index % 2) else 1
            place: Any = {"textcoords": "offset points", "ha": "left" if side > 0 else "right"}
            name = shortened(task.task, 16)
            axes.annotate(name, (task.rows, task.gain), (7 * side, 2), fontsize=8, **place)
    axes.axhline(0, color=GREY, linewidth=1)
    low, high = tasks["rows"].min() / 1.3, tasks["rows"].max() * 1.3
    label = f"Gain in {outcome.evidence.metric.title} from sharing"
    axes.set(xlabel="Labelled rows of the task", ylabel=label)
    if high > 5 * low:
        axes.set_xscale("log")
        axes.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5) if high < 300 * low else (1,)))
        axes.xaxis.set_minor_formatter(NullFormatter())
    else:
        axes.xaxis.set_major_locator(MaxNLocator(5, integer=True))
    axes.set_xlim(low, high)
    axes.xaxis.set_major_formatter("{x:,.0f}")
    figure.legend(loc="outside lower center", ncols=4, frameon=False, **_TIGHT_LEGEND)
    return figure
