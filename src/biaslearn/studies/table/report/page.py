"""report.html for a user's table."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, NullFormatter

from biaslearn.messages import counted, listed, shown
from biaslearn.report.figures import GREY, new_figure, style
from biaslearn.report.intervals import interval_plot
from biaslearn.report.page import Page, Tone
from biaslearn.report.tables import ReportTable
from biaslearn.studies.common.claims import Claim
from biaslearn.studies.common.report import StudyReport
from biaslearn.studies.table.choosing import BEST_SEPARATE, BEST_SHARING, ENSEMBLE
from biaslearn.studies.table.report import wording
from biaslearn.studies.table.report.relations import relations
from biaslearn.studies.table.verdict import Outcome

_TONES: dict[str, Tone] = {"helps": "good", "harms": "bad", "no_evidence": "neutral"}
_STYLES = {
    **{side: style(index) for index, side in enumerate(("sharing", "separate", "control"))},
    "gains": style(2),
    "harmed": style(1),
    "no evidence": {"color": GREY, "marker": "."},
}
_TASKS_IN_FULL = 25


def build_page(outcome: Outcome, claim: Claim, folder: Path) -> StudyReport:
    about = outcome.about
    size = [counted(about["rows"], "row"), counted(len(about["tasks"]), f"{about['kind']} task")]
    size.append(counted(len(about["features"]), "feature"))
    page = StudyReport(f"Does sharing help on {about['data']}?", [claim], ", ".join(size))
    page.callout(wording.headline(outcome), _TONES[outcome.verdict])
    for paragraph in wording.answer(outcome):
        page.paragraph(paragraph)
    for warning in about["warnings"]:
        page.callout(f"Check the data: {warning}", "warning")
    _methods(page, outcome)
    _tasks(page, outcome)
    relations(page, outcome, folder)
    _ensemble(page, outcome)
    _procedure(page, outcome)
    return page


def _methods(page: Page, outcome: Outcome) -> None:
    about, title = outcome.about, outcome.evidence.metric.title
    page.section("Methods")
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


def _tasks(page: Page, outcome: Outcome) -> None:
    tasks = outcome.tasks
    if outcome.primary is None or len(tasks) < 2:
        return
    page.section("Tasks")
    tasks = tasks.assign(verdict=tasks["verdict"].str.replace("_", " "))
    if tasks["gain"].notna().any():
        page.figure(
            _tasks_figure(outcome, tasks.dropna(subset="gain")),
            "Each task's gain from sharing",
            "A task is marked only if its gain or harm stands after the Benjamini–Hochberg "
            "adjustment, which holds false discoveries to 5%.",
        )
    names = {"task": "Task", "rows": "Rows", BEST_SEPARATE: "Separate", BEST_SHARING: "Sharing"}
    names |= {"gain": "Gain", "ci_low": "From", "ci_high": "To", "p_adjusted": "p (adjusted)"}
    caption = f"Each task's {outcome.evidence.metric.title}, and its gain with a 95% interval."
    page.table(
        ReportTable.of_columns(tasks, names | {"verdict": "Verdict"}, caption),
        folded=f"All {len(tasks):,} tasks" if len(tasks) > _TASKS_IN_FULL else "",
        tones={"gains": "good", "harmed": "bad"},
    )


def _tasks_figure(outcome: Outcome, tasks: pd.DataFrame) -> Figure:
    label = f"Gain in {outcome.evidence.metric.title} from sharing"
    if len(tasks) <= _TASKS_IN_FULL:
        names = {"task": "category", "verdict": "series", "ci_low": "low", "ci_high": "high"}
        frame = tasks.sort_values("gain", ascending=False, kind="stable").rename(columns=names)
        return _gains(frame.assign(mean=frame["gain"]), label)
    figure, axes = new_figure(width=6.4, height=3.8)
    for verdict, rows in tasks.groupby("verdict"):
        axes.plot(rows["rows"], rows["gain"], linestyle="", label=verdict, **_STYLES[verdict])
    axes.axhline(0, color=GREY, linewidth=1)
    axes.set(xscale="log", xlabel="Labelled rows of the task", ylabel=label)
    axes.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5)))
    axes.xaxis.set_major_formatter("{x:,.0f}")
    axes.xaxis.set_minor_formatter(NullFormatter())
    figure.legend(loc="outside lower center", ncols=3, frameon=False)
    return figure


def _ensemble(page: Page, outcome: Outcome) -> None:
    if ENSEMBLE not in outcome.about:
        return
    page.section("Ensemble selection")
    page.paragraph(
        "Within each fold, candidates were selected on the part of the training rows that tuned "
        "them, and the ensemble was then tested. These are the members selected on all rows."
    )
    members = pd.DataFrame(outcome.about[ENSEMBLE]["members"])
    members = members.assign(settings=members["settings"].map(_settings))
    page.table(ReportTable(members.rename(columns=str.capitalize), formats={"Weight": ".1%"}))


def _procedure(page: Page, outcome: Outcome) -> None:
    about = outcome.about
    page.section("How this was measured")
    page.bullets(wording.protocol(outcome))
    page.section("The data")
    dropped = [f"Dropped {shown(name)}: {why}." for name, why in about["dropped"].items()]
    page.bullets([f"Features: {listed(about['features'], 60)}.", *dropped, *about["notes"]])
