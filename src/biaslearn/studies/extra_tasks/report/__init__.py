"""A study's tests, claims and page, from its stored scores. The rules were set before any run."""

from pathlib import Path
from typing import Any

import pandas as pd

from biaslearn.pipeline.kinds import Config
from biaslearn.report.page import Page
from biaslearn.report.tables import ReportTable, format_p, write_csv
from biaslearn.studies.common.claims import show_claims, tally, write_claims
from biaslearn.studies.common.provenance import show_provenance
from biaslearn.studies.extra_tasks.report import (
    extra_tasks,
    inputs_as_outputs,
    parity,
    peaks,
    sites,
)
from biaslearn.studies.extra_tasks.report.results import Results
from biaslearn.studies.extra_tasks.report.spec import ReportSpec, dot_plot, spaced
from biaslearn.studies.extra_tasks.systems import system_of

_SPECS = {
    "parity": parity.report_spec,
    "peaks": peaks.report_spec,
    "inputs_as_outputs": inputs_as_outputs.report_spec,
    "sites": sites.report_spec,
    "extra_tasks": extra_tasks.report_spec,
}
_MEASURES = {
    "error_rate": "error rate",
    "squared_error": "squared error / variance",
    "log_loss": "log loss",
    "ranking_error": "1 − AUC",
}


def write_report(config: Config, folder: Path, out: Path) -> None:
    results = Results(config, folder)
    spec, measure = _SPECS[config["system"]](results), _MEASURES[system_of(config).measure]
    comparisons, means = results.comparisons(spec.pairs), _means(results, spec)
    write_csv(out / "comparisons.csv", comparisons)
    write_claims(out / "claims.csv", spec.claims)

    page = Page(spec.title, f"Claims: {tally(spec.claims)}")
    page.paragraph(spec.setting)
    page.bullets(f"{spaced(name).capitalize()}: {meaning}" for name, meaning in spec.arms.items())
    page.section("Results")
    shown = _reductions(comparisons, spec)
    # An arm has one colour in both plots.
    gains = shown.assign(look=comparisons["method"].map(list(spec.arms).index))
    gains = gains[~comparisons["versus"].str.contains("shuffled|unrelated")]
    page.figure(
        [
            dot_plot(means, spec.axis, f"test {measure}", zero=False),
            dot_plot(gains, spec.axis, "reduction in error (%)", zero=True),
        ],
        [f"Each arm's test {measure}", "The paired reductions in error"],
        f"Means and 95% intervals over {config['trials']} trials. Arms share each trial's data, so "
        "judge a difference by the paired intervals of the reductions. Every arm chose among "
        "equally many candidates, on validation rows.",
    )
    wide = means.pivot_table("mean", "place", "series", sort=False).reset_index()
    page.table(ReportTable(wide.rename(columns={"place": spec.axis}), f"Mean test {measure}"))
    names = {"place": spec.axis, "series": "Comparison", "mean": "Reduction (%)"}
    tests = shown.rename(columns=names | {"low": "95% from", "high": "to"})
    tests[["p", "Holm p"]] = comparisons[["p_value", "p_holm"]].to_numpy()
    formats: dict[str, Any] = dict.fromkeys(["Reduction (%)", "95% from", "to"], ".1f")
    formats |= {"p": format_p, "Holm p": format_p}
    page.table(ReportTable(tests, formats=formats), folded="The paired tests, two-sided")
    spec.add_sections(page, results)
    page.section("Claims")
    show_claims(page, spec.claims)
    show_provenance(page, folder)
    page.write(out / "report.html")


def _place(spec: ReportSpec, level: float, task: Any) -> str:
    return task if isinstance(task, str) else f"{level:g}" if spec.axis else ""


def _means(results: Results, spec: ReportSpec) -> pd.DataFrame:
    rows = []
    for level in results.levels:
        for task in dict.fromkeys(task for *_, task in spec.pairs):
            for look, arm in enumerate(spec.arms):
                if len(errors := results.errors(arm, level, task)):
                    test = results.test(errors)
                    ends = (errors.mean(), test.ci_low, test.ci_high)
                    rows.append((_place(spec, level, task), spaced(arm), look, *ends))
    return pd.DataFrame(rows, columns=["place", "series", "look", "mean", "low", "high"])


def _reductions(comparisons: pd.DataFrame, spec: ReportSpec) -> pd.DataFrame:
    places = zip(comparisons["level"], comparisons["task"], strict=True)
    return pd.DataFrame(
        {
            "place": [_place(spec, level, task) for level, task in places],
            "series": (comparisons["method"] + " against " + comparisons["versus"]).map(spaced),
            "mean": 100 * comparisons["reduction"],
            "low": 100 * comparisons["reduction_low"],
            "high": 100 * comparisons["reduction_high"],
        }
    )
