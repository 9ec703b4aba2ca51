"""A study's tests, claims and page, from its stored scores. The rules were set before any run."""

from pathlib import Path
from typing import Any

import pandas as pd
from matplotlib.figure import Figure

from biaslearn.pipeline.kinds import Config
from biaslearn.report.figures import style
from biaslearn.report.intervals import interval_plot
from biaslearn.report.page import Page
from biaslearn.report.tables import ReportTable
from biaslearn.stats.metrics import TITLES
from biaslearn.studies.common.protocols import Protocols, show_headlines
from biaslearn.studies.common.report import StudyReport
from biaslearn.studies.extra_tasks.report import (
    extra_tasks,
    inputs_as_outputs,
    parity,
    peaks,
    sites,
)
from biaslearn.studies.extra_tasks.report.scores import REDUCTION, ReportSpec, TrialScores
from biaslearn.studies.extra_tasks.systems import system_of

_SPECS = {
    "parity": parity.report_spec,
    "peaks": peaks.report_spec,
    "inputs_as_outputs": inputs_as_outputs.report_spec,
    "sites": sites.report_spec,
    "extra_tasks": extra_tasks.report_spec,
}
_TUNED = (
    "nets are trained by Adam, and every arm chooses among equally many candidates on validation "
    "rows: its weight decay or penalty, and the weight of any extra tasks."
)
_SOURCE = (
    "nets are trained by gradient descent with momentum, and stopped early. They have no weight "
    "decay, and {hidden} hidden units{alone}. "
)
_UNKNOWN = (
    "The hidden units' function, the starting weights, the learning rate, and whether steps were "
    "taken on single rows. Here: tanh, ±1/√fan-in, a rate from a pilot, and steps on all rows."
)
# More categories than this need the page's whole width.
_NARROW = 7


def write_report(config: Config, folder: Path, out: Path) -> None:
    results = TrialScores.read(config, folder)
    spec = _SPECS[config["system"]](results)
    comparisons = results.comparisons(spec.pairs)

    page = StudyReport(spec.title, spec.claims)
    show_headlines(page, spec.headlines, _protocols(config, spec))
    page.section("The study")
    page.paragraph(spec.setting)
    page.bullets(f"{_spaced(name).capitalize()}: {meaning}" for name, meaning in spec.arms.items())
    for protocol, own in results.by_protocol().items():
        page.section(f"Results: {protocol}")
        _show_results(page, own, spec, comparisons[comparisons["protocol"] == protocol])
    spec.add_sections(page, results)
    page.claims_section()
    if "more_train_rows" not in config:
        comparisons = comparisons.drop(columns="train_rows")
    page.save(folder, out, comparisons=comparisons)


def _protocols(config: Config, spec: ReportSpec) -> Protocols:
    if "source" not in config:
        return Protocols({"tuned": _TUNED})
    source = config["source"]
    alone = f", or {source['hidden_alone']} for one task" if "hidden_alone" in source else ""
    meaning = _SOURCE.format(hidden=source["hidden"], alone=alone) + spec.source
    return Protocols({"source": meaning.strip(), "tuned": _TUNED}, [*spec.unknown, _UNKNOWN])


def _show_results(
    page: Page, results: TrialScores, spec: ReportSpec, comparisons: pd.DataFrame
) -> None:
    metric = TITLES[system_of(results.config).metric]
    means, reductions = _means(results, spec), _reductions(results, spec, comparisons)
    gains = reductions[~reductions["versus"].str.contains("shuffled|unrelated|as_inputs")]
    page.figure(
        [_plot(means, spec, f"test {metric}"), _plot(gains, spec, "reduction in error (%)", 0)],
        [f"Each arm's test {metric}", "The paired reductions in error"],
        f"Means and 95% intervals over {results.config['trials']} trials. Arms share each trial's "
        "data, so judge a difference by the paired intervals of the reductions.",
    )
    wide = means.pivot_table("mean", "category", "series", sort=False).reset_index()
    page.table(ReportTable(wide.rename(columns={"category": spec.axis}), f"Mean test {metric}"))
    headings = {"category": spec.axis, "series": "Comparison", "mean": "Reduction (%)"}
    headings |= {"low": "95% from", "high": "to", "p_value": "p", "p_holm": "Holm p"}
    headings["detectable"] = "Detectable (%)"
    caption = "A reduction of the detectable size would be found four times in five."
    formats = dict.fromkeys(("mean", "low", "high", "detectable"), ".1f")
    tests = ReportTable.of_columns(reductions, headings, caption, **formats)
    page.table(tests, folded="The paired tests, two-sided")


def _plot(
    frame: pd.DataFrame, spec: ReportSpec, label: str, reference: float | None = None
) -> Figure:
    """An arm has the same colour in every plot."""
    styles = {row.series: style(list(spec.arms).index(row.method)) for row in frame.itertuples()}
    width = 10 if frame["category"].nunique() > _NARROW else 5
    figure = interval_plot(
        frame, label, reference=reference, styles=styles, vertical=True, width=width
    )
    figure.axes[0].set_xlabel(spec.axis)
    return figure


def _means(results: TrialScores, spec: ReportSpec) -> pd.DataFrame:
    rows = []
    for (_, level, size), own in results.conditions():
        for task in dict.fromkeys(pair.task for pair in spec.pairs):
            category = _category(results, spec, level, size, task)
            for arm in spec.arms:
                if len(errors := own.errors(arm, task=task)):
                    test = own.test(errors)
                    rows.append(
                        (category, _spaced(arm), arm, errors.mean(), test.ci_low, test.ci_high)
                    )
    return pd.DataFrame(rows, columns=["category", "series", "method", "mean", "low", "high"])


def _reductions(results: TrialScores, spec: ReportSpec, comparisons: pd.DataFrame) -> pd.DataFrame:
    places = comparisons[["level", "train_rows", "task"]].itertuples(index=False)
    frame = comparisons.assign(
        category=[_category(results, spec, *place) for place in places],
        series=(comparisons["method"] + " against " + comparisons["versus"]).map(_spaced),
    )
    frame[["mean", "low", "high", "detectable"]] = 100 * comparisons[[*REDUCTION, "detectable"]]
    return frame


def _category(results: TrialScores, spec: ReportSpec, level: float, size: int, task: Any) -> str:
    if isinstance(task, str):
        return task
    if results.values("train_rows")[1:]:
        return f"{size}\n({level:g} in)" if results.levels[1:] else str(size)
    return f"{level:g}" if spec.axis else ""


def _spaced(name: str) -> str:
    return name.replace("_", " ")
