"""report.html for a user's table."""

import math
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, MaxNLocator, NullFormatter

from biaslearn.messages import counted, listed, shown
from biaslearn.report.figures import GREY, new_figure, shortened, style
from biaslearn.report.intervals import interval_plot
from biaslearn.report.page import Page, Tone
from biaslearn.report.tables import ReportTable
from biaslearn.studies.common.claims import Claim
from biaslearn.studies.common.report import StudyReport
from biaslearn.studies.table.evidence import (
    BEST_SEPARATE,
    BEST_SHARING,
    ENSEMBLE,
    MIN_OUTSIDE_COMMONEST_CLASS,
    MIN_ROWS_TO_JUDGE,
    TOO_SMALL,
)
from biaslearn.studies.table.report import model, wording
from biaslearn.studies.table.report.relations import relations
from biaslearn.studies.table.verdict import Outcome

_TONES: dict[str, Tone] = {"helps": "good", "harms": "bad", "no_evidence": "neutral"}
_STYLES = {
    **{side: style(index) for index, side in enumerate(("sharing", "separate", "control"))},
    "gains": style(2),
    "harmed": style(1),
    "no evidence": {"color": GREY, "marker": "o"},
    TOO_SMALL: {"color": "#aaaaaa", "marker": "x"},
}
_TIGHT_LEGEND: Any = {"fontsize": 9, "handletextpad": 0.1, "columnspacing": 0.8}
_TASKS_IN_FULL, _TASKS_NAMED, _WARNINGS_IN_VIEW = 25, 4, 2


def build_page(outcome: Outcome, claim: Claim, folder: Path) -> StudyReport:
    about = outcome.about
    size = [counted(about["rows"], "row"), counted(len(about["tasks"]), f"{about['kind']} task")]
    size.append(counted(len(about["features"]), "feature"))
    page = StudyReport(f"Does sharing help on {about['data']}?", [claim], ", ".join(size))
    page.callout(wording.headline(outcome), _TONES[outcome.verdict])
    _gain_by_size(page, outcome)
    first, *others = wording.answer(outcome)
    page.paragraph(first)
    _procedures(page, outcome)
    for paragraph in others:
        page.paragraph(paragraph)
    for warning in about["warnings"][:_WARNINGS_IN_VIEW]:
        page.callout(f"Check the data: {warning}", "warning")
    if more := about["warnings"][_WARNINGS_IN_VIEW:]:
        page.folded_section(f"Check the data: {counted(len(more), 'more warning')}")
        page.bullets(more)
    _methods(page, outcome)
    _tasks(page, outcome)
    model.differences(page, outcome)
    model.importance(page, outcome)
    model.calibration(page, outcome)
    model.new_tasks(page, outcome)
    relations(page, outcome, folder)
    _ensemble(page, outcome)
    _procedure(page, outcome)
    return page


def _methods(page: Page, outcome: Outcome) -> None:
    about, title = outcome.about, outcome.evidence.metric.title
    page.folded_section("Methods")
    if reason := wording.why_methods_differ(outcome):
        page.paragraph(reason)
    against = outcome.comparisons.query("versus == @BEST_SEPARATE")
    ranked = wording.ranking(outcome).merge(against, on="method")
    page.figure(
        _methods_figure(outcome, ranked),
        f"Each method's gain in {title} over the separate procedure",
        "Bars are 95% intervals. The separate procedure is the line at zero.",
    )
    taken = [name for fold in about["choices"] for name in set(fold.values())]
    ranked["folds"] = ranked["method"].map(taken.count)
    headings = {"method": "Method", "side": "Kind", "score": title}
    headings |= {"p_holm": "p against separate (Holm)", "folds": "Folds as best of its kind"}
    headings |= {"summary": "What it is"}
    caption = "The recommended method is in bold."
    table = ReportTable.of_columns(ranked, headings, caption, score=wording.number)
    bold = pd.DataFrame({"Method": ranked["method"] == outcome.recommended})
    page.table(replace(table, bold=bold))
    settings = {"Method": ranked["method"], "Settings": ranked["settings"].map(_settings)}
    page.table(pd.DataFrame(settings), folded="The settings chosen on all rows")
    if about["skipped"]:
        page.bullets(f"{name} was skipped: {why}." for name, why in about["skipped"].items())


def _settings(settings: Mapping[str, Any]) -> str:
    return ", ".join(
        f"{key.replace('_', ' ')} {f'{value:.3g}' if isinstance(value, float) else value}"
        for key, value in settings.items()
        if not isinstance(value, dict)
    )


def _methods_figure(outcome: Outcome, ranked: pd.DataFrame) -> Figure:
    frame = ranked.assign(category=ranked["method"], series=ranked["side"])
    frame[["mean", "low", "high"]] = [outcome.gain(test) for test in ranked.itertuples()]
    label = f"Gain in {outcome.evidence.metric.title} (right is better)"
    return _gains(frame, label)


def _gains(frame: pd.DataFrame, label: str) -> Figure:
    height = 1.3 + 0.26 * len(frame)
    return interval_plot(frame, label, reference=0, styles=_STYLES, width=6.4, height=height)


def _task_verdicts(outcome: Outcome) -> pd.DataFrame:
    tasks = outcome.tasks
    words = tasks["verdict"].str.replace("_", " ")
    return tasks.assign(verdict=words.mask(tasks["note"] == TOO_SMALL, TOO_SMALL))


def _tasks(page: Page, outcome: Outcome) -> None:
    if outcome.primary is None or len(outcome.tasks) < 2:
        return
    page.folded_section("Each task's gain")
    tasks, title = _task_verdicts(outcome), outcome.evidence.metric.title
    judged = tasks.dropna(subset="ci_low").sort_values("gain", ascending=False, kind="stable")
    if 0 < len(judged) <= _TASKS_IN_FULL:
        names = {"task": "category", "verdict": "series", "ci_low": "low", "ci_high": "high"}
        frame = judged.rename(columns=names).assign(mean=judged["gain"])
        page.figure(_gains(frame, f"Gain in {title} from sharing"), "Each task's gain from sharing")
    names = {"task": "Task", "rows": "Rows", BEST_SEPARATE: "Separate", BEST_SHARING: "Sharing"}
    names |= {"gain": "Gain", "ci_low": "From", "ci_high": "To", "p_adjusted": "p (adjusted)"}
    caption = (
        f"Each task's {title}, and its gain with a 95% interval from its distinct rows. A verdict "
        "must stand after the Benjamini–Hochberg adjustment, which holds false discoveries to 5%. "
        f"It takes {MIN_ROWS_TO_JUDGE} tested rows or groups, and of classes "
        f"{MIN_OUTSIDE_COMMONEST_CLASS} rows outside the commonest."
    )
    page.table(
        ReportTable.of_columns(tasks, names | {"verdict": "Verdict"}, caption),
        tones={"gains": "good", "harmed": "bad"},
    )


def _gain_by_size(page: Page, outcome: Outcome) -> None:
    if outcome.primary is None or (tasks := _task_verdicts(outcome).dropna(subset="gain")).empty:
        return
    figure, axes = new_figure(width=5.0, height=3.5)
    size = 6 if len(tasks) <= 100 else 3.5
    for verdict, rows in tasks.groupby("verdict"):
        look = _STYLES[verdict] | {"linestyle": "", "markersize": size}
        name = "unclear on its own" if verdict == "no evidence" else verdict
        axes.plot(rows["rows"], rows["gain"], label=name, **look)
    if len(tasks) <= _TASKS_NAMED:
        axes.vlines(tasks["rows"], tasks["ci_low"], tasks["ci_high"], GREY, linewidth=1, zorder=1)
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
    caption = "Each mark is a task. Above the line, sharing did better."
    page.figure(figure, "Each task's gain from sharing, against its size", caption, aside=True)


def _procedures(page: Page, outcome: Outcome) -> None:
    """The two scores that the verdict compares."""
    if outcome.primary is None:
        return
    about, evidence = outcome.about, outcome.evidence
    procedures = {BEST_SHARING: "Together", BEST_SEPARATE: "Apart"}
    columns = {
        "Tasks trained": list(procedures.values()),
        f"{evidence.metric.title} in testing": [
            wording.number(evidence.score(p)) for p in procedures
        ],
        "Validation's choice on all rows": [about["final_choices"][p] for p in procedures],
    }
    page.table(pd.DataFrame(columns))


def _ensemble(page: Page, outcome: Outcome) -> None:
    if ENSEMBLE not in outcome.about:
        return
    page.folded_section("Ensemble selection")
    page.paragraph(
        "Within each fold, candidates were selected on the part of the training rows that tuned "
        "them, and the ensemble was then tested. These are the members selected on all rows."
    )
    members = pd.DataFrame(outcome.about[ENSEMBLE]["members"])
    members = members.assign(settings=members["settings"].map(_settings))
    page.table(ReportTable(members.rename(columns=str.capitalize), formats={"Weight": ".1%"}))


def _procedure(page: Page, outcome: Outcome) -> None:
    about = outcome.about
    page.folded_section("How this was measured")
    page.bullets(wording.protocol(outcome))
    page.folded_section("The data")
    dropped = [f"Dropped {shown(name)}: {why}." for name, why in about["dropped"].items()]
    page.bullets([f"Features: {listed(about['features'], 60)}.", *dropped, *about["notes"]])
