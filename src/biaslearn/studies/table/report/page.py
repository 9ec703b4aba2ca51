"""report.html for a user's table."""

import shlex
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from biaslearn.messages import counted, listed, shown
from biaslearn.report.page import Page, Tone
from biaslearn.report.tables import ReportTable
from biaslearn.studies.common.claims import Claim
from biaslearn.studies.common.report import StudyReport
from biaslearn.studies.table.evidence import BEST_SEPARATE, BEST_SHARING, ENSEMBLE
from biaslearn.studies.table.report import gains, model, wording
from biaslearn.studies.table.report.relations import relations
from biaslearn.studies.table.verdict import Outcome
from biaslearn.tabular.blending import BLENDS

_TONES: dict[str, Tone] = {"helps": "good", "harms": "bad", "no_evidence": "neutral"}
_WARNINGS_IN_VIEW = 2


def build_page(outcome: Outcome, claim: Claim, folder: Path) -> StudyReport:
    about = outcome.about
    page = StudyReport(f"Does sharing help on {about['data']}?", [claim], wording.subject(outcome))
    page.callout(wording.headline(outcome), _TONES[outcome.verdict])
    gains.ways_figure(page, outcome)
    # The section on tasks says who gains.
    who_gains = wording.who_gains(outcome)
    for paragraph in wording.answer(outcome):
        if paragraph != who_gains:
            page.paragraph(paragraph)
    for warning in about["warnings"][:_WARNINGS_IN_VIEW]:
        page.callout(f"Check the data: {warning}", "warning")
    _question(page, outcome)
    gains.ways(page, outcome)
    gains.tasks(page, outcome)
    if more := about["warnings"][_WARNINGS_IN_VIEW:]:
        page.folded_section(f"Check the data: {counted(len(more), 'more warning')}")
        page.bullets(more)
    _methods(page, outcome)
    model.differences(page, outcome)
    model.importance(page, outcome)
    model.calibration(page, outcome)
    model.new_tasks(page, outcome)
    relations(page, outcome, folder)
    _ensemble(page, outcome)
    _procedure(page, outcome)
    return page


def _question(page: Page, outcome: Outcome) -> None:
    """Define the report's terms, and give the two scores that the verdict compares."""
    about, evidence = outcome.about, outcome.evidence
    page.section("What was compared")
    page.paragraph(
        "A separate method learns each task from that task's rows alone. A sharing method learns "
        "the tasks together. Each of the two procedures chooses among its methods by validation, "
        "that is, on training rows that were set aside. Both are then scored on test rows, which "
        "had no part in training or choosing. A gain is how much better sharing scores."
    )
    if outcome.primary:
        procedures = {BEST_SHARING: "Sharing", BEST_SEPARATE: "Separate"}
        chosen = [wording.method_name(about["final_choices"][one]) for one in procedures]
        scores = [wording.number(evidence.score(one)) for one in procedures]
        columns = {"Procedure": procedures.values(), f"Test {evidence.metric.title}": scores}
        page.table(pd.DataFrame(columns | {"Its choice on all rows": chosen}), name="procedures")
    if "options" in about:
        page.code(shlex.join(["biaslearn", "compare", about["data"], *about["options"]]))


def _methods(page: Page, outcome: Outcome) -> None:
    about, title = outcome.about, outcome.evidence.metric.title
    page.folded_section("All methods")
    against = outcome.comparisons.query("versus == @BEST_SEPARATE")
    ranked = wording.ranking(outcome).merge(against, on="method")
    taken = [name for fold in about["choices"] for name in set(fold.values())]
    ranked["folds"] = ranked["method"].map(taken.count)
    ranked["summary"] = [wording.method_summary(outcome, name) for name in ranked["method"]]
    bold = pd.DataFrame({"Method": ranked["method"] == outcome.recommended})
    ranked["method"] = ranked["method"].map(wording.method_name)
    headings = {"method": "Method", "side": "Kind", "score": f"Test {title}"}
    headings |= {"p_holm": "p (adjusted)", "folds": "Folds that chose it", "summary": "What it is"}
    caption = (
        "Each p-value tests the method against the separate procedure, with Holm's adjustment. "
        "The recommended method is in bold."
    )
    table = ReportTable.of_columns(ranked, headings, caption, score=wording.number)
    page.table(replace(table, bold=bold), name="methods")
    tuned = ranked[~ranked["method"].isin(BLENDS)]
    settings = {"Method": tuned["method"], "Settings": tuned["settings"].map(_settings)}
    page.table(pd.DataFrame(settings), name="settings", folded="The settings chosen on all rows")
    if skipped := about["skipped"].items():
        page.bullets(f"{wording.method_name(name)} was skipped: {why}." for name, why in skipped)


def _settings(settings: Mapping[str, Any]) -> str:
    return ", ".join(
        f"{key.replace('_', ' ')} {_rounded(value)}"
        for key, value in settings.items()
        if not isinstance(value, dict)
    )


def _rounded(value: Any) -> str:
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(_rounded, value))}]"
    return f"{float(f'{value:.3g}'):g}" if isinstance(value, float) else str(value)


def _ensemble(page: Page, outcome: Outcome) -> None:
    if ENSEMBLE not in outcome.about:
        return
    page.folded_section("Ensemble selection")
    page.paragraph(
        "Within each fold, candidates were selected on the part of the training rows that tuned "
        "them, and the ensemble was then tested. These are the members selected on all rows."
    )
    members = pd.DataFrame(outcome.about[ENSEMBLE]["members"])
    members["settings"] = members["settings"].map(_settings)
    members["method"] = members["method"].map(wording.method_name)
    table = ReportTable(members.rename(columns=str.capitalize), formats={"Weight": ".1%"})
    page.table(table, name="ensemble")


def _procedure(page: Page, outcome: Outcome) -> None:
    about = outcome.about
    page.folded_section("How this was measured")
    page.bullets(wording.protocol(outcome))
    page.folded_section("The data")
    dropped = [f"Dropped {shown(name)}: {why}." for name, why in about["dropped"].items()]
    named = [
        f"{key.capitalize()}: {listed(list(about[key]), 60)}." for key in ("tasks", "features")
    ]
    page.bullets([*named, *dropped, *about["notes"]])
