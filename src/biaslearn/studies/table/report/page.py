"""report.html for a user's table."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, NullFormatter

from biaslearn.messages import counted, listed, shown
from biaslearn.report.figures import GREY, new_figure, style
from biaslearn.report.page import Page, Tone
from biaslearn.report.tables import ReportTable, format_p
from biaslearn.studies.common.provenance import show_provenance
from biaslearn.studies.table.choosing import BEST_SEPARATE, BEST_SHARING, ENSEMBLE
from biaslearn.studies.table.report import wording
from biaslearn.studies.table.report.relations import relations
from biaslearn.studies.table.verdict import Outcome

_TONES: dict[str, Tone] = {"helps": "good", "harms": "bad", "no_evidence": "neutral"}
_TASKS_IN_FULL = 25


def write_page(outcome: Outcome, folder: Path, path: Path) -> None:
    about = outcome.about
    size = [counted(about["rows"], "row"), counted(len(about["tasks"]), f"{about['kind']} task")]
    size.append(counted(len(about["features"]), "feature"))
    page = Page(f"Does sharing help on {about['data']}?", ", ".join(size))
    page.callout(wording.headline(outcome), _TONES[outcome.verdict])
    for paragraph in wording.answer(outcome):
        page.paragraph(paragraph)
    for warning in about["warnings"]:
        page.callout(f"Check the data: {warning}", "warning")
    # Each section takes the page, the outcome, and the folder that `collect` wrote.
    for section in (_methods, _tasks, relations, _ensemble, _procedure):
        section(page, outcome, folder)
    show_provenance(page, folder)
    page.write(path)


def _methods(page: Page, outcome: Outcome, folder: Path) -> None:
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
    columns = {
        "Method": ranked["method"],
        "Kind": ranked["side"],
        title: ranked["score"],
        "p against separate (Holm)": ranked["p_holm"],
        "Folds as best of its kind": ranked["method"].map(taken.count),
        "What it is": ranked["summary"],
    }
    formats: dict[str, Any] = {title: wording.number, "p against separate (Holm)": format_p}
    bold = pd.DataFrame({"Method": ranked["method"] == outcome.recommended})
    page.table(
        ReportTable(pd.DataFrame(columns), "The recommended method is in bold.", formats, bold)
    )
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
    figure, axes = new_figure(width=6.4, height=1.2 + 0.27 * len(ranked))
    gains = -outcome.evidence.metric.sign * ranked["mean_difference"]
    margins = (ranked["ci_high"] - ranked["ci_low"]).fillna(0) / 2
    for index, side in enumerate(("sharing", "separate", "control")):
        if len(at := np.flatnonzero(ranked["side"] == side)):
            look = style(index) | {"linestyle": "", "label": side}
            axes.errorbar(gains.iloc[at], at, xerr=margins.iloc[at], **look)
    axes.axvline(0, color=GREY, linewidth=1)
    axes.set_yticks(range(len(ranked)), ranked["method"])
    axes.invert_yaxis()
    axes.set_xlabel(f"Gain in {outcome.evidence.metric.title} (right is better)")
    figure.legend(loc="outside upper center", ncols=3, frameon=False)
    return figure


def _tasks(page: Page, outcome: Outcome, folder: Path) -> None:
    tasks = outcome.tasks
    if outcome.primary is None or len(tasks) < 2:
        return
    page.section("Tasks")
    if tasks["gain"].notna().any():
        page.figure(
            _tasks_figure(outcome, tasks.dropna(subset="gain")),
            "Each task's gain from sharing",
            "A task is marked only if its gain or harm stands after the Benjamini–Hochberg "
            "adjustment, which holds false discoveries to 5%.",
        )
    names = {"task": "Task", "rows": "Rows", BEST_SEPARATE: "Separate", BEST_SHARING: "Sharing"}
    names |= {"gain": "Gain", "ci_low": "From", "ci_high": "To", "p_adjusted": "p (adjusted)"}
    frame = tasks[list(names)].rename(columns=names)
    frame["Verdict"] = tasks["verdict"].str.replace("_", " ")
    caption = f"Each task's {outcome.evidence.metric.title}, and its gain with a 95% interval."
    page.table(
        ReportTable(frame, caption, {"p (adjusted)": format_p}),
        folded=f"All {len(frame):,} tasks" if len(frame) > _TASKS_IN_FULL else "",
        tones={"gains": "good", "harmed": "bad"},
    )


def _tasks_figure(outcome: Outcome, tasks: pd.DataFrame) -> Figure:
    label = f"Gain in {outcome.evidence.metric.title} from sharing"
    few = len(tasks) <= _TASKS_IN_FULL
    figure, axes = new_figure(width=6.4, height=1.3 + 0.25 * len(tasks) if few else 3.8)
    tasks = tasks.sort_values("gain", kind="stable")
    looks = {"gains": style(2), "harmed": style(1), "no_evidence": {"color": GREY, "marker": "."}}
    for verdict, look in looks.items():
        at = np.flatnonzero(tasks["verdict"] == verdict)
        some, look = tasks.iloc[at], look | {"linestyle": "", "label": verdict.replace("_", " ")}
        if few and len(at):
            margins = (some["ci_high"] - some["ci_low"]).fillna(0) / 2
            axes.errorbar(some["gain"], at, xerr=margins, **look)
        elif len(at):
            axes.plot(some["rows"], some["gain"], **look)
    if few:
        axes.axvline(0, color=GREY, linewidth=1)
        axes.set_yticks(range(len(tasks)), [name[:30] for name in tasks["task"]])
        axes.set_xlabel(label)
    else:
        axes.axhline(0, color=GREY, linewidth=1)
        axes.set(xscale="log", xlabel="Labelled rows of the task", ylabel=label)
        axes.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5)))
        axes.xaxis.set_major_formatter("{x:,.0f}")
        axes.xaxis.set_minor_formatter(NullFormatter())
    figure.legend(loc="outside upper center", ncols=3, frameon=False)
    return figure


def _ensemble(page: Page, outcome: Outcome, folder: Path) -> None:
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


def _procedure(page: Page, outcome: Outcome, folder: Path) -> None:
    about = outcome.about
    page.section("How this was measured")
    page.bullets(wording.protocol(outcome))
    page.section("The data")
    dropped = [f"Dropped {shown(name)}: {why}." for name, why in about["dropped"].items()]
    page.bullets([f"Features: {listed(about['features'], 60)}.", *dropped, *about["notes"]])
