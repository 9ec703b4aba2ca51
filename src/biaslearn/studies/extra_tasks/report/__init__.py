"""A study's tests, claims and page, from its stored scores. The rules were set before any run."""

from pathlib import Path
from typing import Any

import pandas as pd

from biaslearn.pipeline.kinds import Config
from biaslearn.report.page import Page
from biaslearn.report.tables import Table, format_p, write_csv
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
from biaslearn.studies.extra_tasks.report.story import Story, dot_plot, spaced
from biaslearn.studies.extra_tasks.systems import system_of

_STORIES = {
    "parity": parity.story,
    "peaks": peaks.story,
    "inputs_as_outputs": inputs_as_outputs.story,
    "sites": sites.story,
    "extra_tasks": extra_tasks.story,
}
_MEASURES = {
    "error_rate": "error rate",
    "squared_error": "squared error / variance",
    "log_loss": "log loss",
    "ranking_error": "1 − AUC",
}


def write_report(config: Config, folder: Path, out: Path) -> None:
    results = Results(config, folder)
    story, measure = _STORIES[config["system"]](results), _MEASURES[system_of(config).measure]
    comparisons, means = results.comparisons(story.pairs), _means(results, story)
    write_csv(out / "comparisons.csv", comparisons)
    write_claims(out / "claims.csv", story.claims)

    page = Page(story.title, f"Claims: {tally(story.claims)}")
    page.paragraph(story.setting)
    page.bullets(f"{spaced(name).capitalize()}: {meaning}" for name, meaning in story.arms.items())
    page.section("Results")
    shown = _reductions(comparisons, story)
    # An arm has one colour in both plots.
    gains = shown.assign(look=comparisons["method"].map(list(story.arms).index))
    gains = gains[~comparisons["versus"].str.contains("shuffled|unrelated")]
    page.figure(
        [
            dot_plot(means, story.axis, f"test {measure}", zero=False),
            dot_plot(gains, story.axis, "reduction in error (%)", zero=True),
        ],
        [f"Each arm's test {measure}", "The paired reductions in error"],
        f"Means and 95% intervals over {config['trials']} trials. Arms share each trial's data, so "
        "judge a difference by the paired intervals of the reductions. Every arm chose among "
        "equally many candidates, on validation rows.",
    )
    wide = means.pivot_table("mean", "place", "series", sort=False).reset_index()
    page.table(Table(wide.rename(columns={"place": story.axis}), f"Mean test {measure}"))
    names = {"place": story.axis, "series": "Comparison", "mean": "Reduction (%)"}
    tests = shown.rename(columns=names | {"low": "95% from", "high": "to"})
    tests[["p", "Holm p"]] = comparisons[["p_value", "p_holm"]].to_numpy()
    formats: dict[str, Any] = dict.fromkeys(["Reduction (%)", "95% from", "to"], ".1f")
    formats |= {"p": format_p, "Holm p": format_p}
    page.table(Table(tests, formats=formats), folded="The paired tests, two-sided")
    story.add_sections(page, results)
    page.section("Claims")
    show_claims(page, story.claims)
    show_provenance(page, folder)
    page.write(out / "report.html")


def _place(story: Story, level: float, task: Any) -> str:
    return task if isinstance(task, str) else f"{level:g}" if story.axis else ""


def _means(results: Results, story: Story) -> pd.DataFrame:
    rows = []
    for level in results.levels:
        for task in dict.fromkeys(task for *_, task in story.pairs):
            for look, arm in enumerate(story.arms):
                if len(errors := results.errors(arm, level, task)):
                    test = results.test(errors)
                    ends = (errors.mean(), test.ci_low, test.ci_high)
                    rows.append((_place(story, level, task), spaced(arm), look, *ends))
    return pd.DataFrame(rows, columns=["place", "series", "look", "mean", "low", "high"])


def _reductions(comparisons: pd.DataFrame, story: Story) -> pd.DataFrame:
    places = zip(comparisons["level"], comparisons["task"], strict=True)
    return pd.DataFrame(
        {
            "place": [_place(story, level, task) for level, task in places],
            "series": (comparisons["method"] + " against " + comparisons["versus"]).map(spaced),
            "mean": 100 * comparisons["reduction"],
            "low": 100 * comparisons["reduction_low"],
            "high": 100 * comparisons["reduction_high"],
        }
    )
