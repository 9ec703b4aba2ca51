"""The study's tables, claims and page, from its stored scores."""

from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from biaslearn.pipeline.kinds import Config
from biaslearn.report.figures import GREY, new_figure, style
from biaslearn.report.intervals import interval_plot
from biaslearn.report.tables import ReportTable
from biaslearn.studies.bayes_nets.claims import BASELINES, MEASURES, PUBLISHED, compare, judge
from biaslearn.studies.common.report import StudyReport

_METHODS = {"together": "joint search", **BASELINES}
_MEANINGS = [
    "Joint search: the graphs are climbed together, under a penalty on their differences.",
    "Plain separate search: each graph is climbed alone (δ = 0), as in the published comparison.",
    "Tuned separate search: the same, with a cost for each arc chosen from as many settings as "
    "the joint search has.",
    "One pooled network: a graph and its probabilities from all tasks' rows, tuned likewise.",
    "One pooled graph: a graph from all tasks' rows, with each task's own probabilities.",
]
_ARC_ERRORS = {"missing_arcs": "missing", "extra_arcs": "extra", "reversed_arcs": "reversed"}


def write_report(config: Config, folder: Path, out: Path) -> None:
    scores, curves = (
        pd.read_csv(folder / name, converters={"network": str})
        for name in ("scores.csv", "diagnostics.csv")
    )
    comparisons = compare(scores)
    page = StudyReport("Learning related Bayesian networks together", judge(comparisons))
    page.paragraph(
        f"In each of {config['trials']} trials, {config['tasks']} tasks were made from a known "
        f"network by deleting each arc with probability {config['deletion_probability']:g}. A task "
        f"has {config['train_rows']:,} training rows, and every method chose its settings on "
        f"{config['validation_rows']:,} more. Edit distance counts missing, extra and reversed "
        f"arcs. KL divergence from the task's true network is in nats, estimated on "
        f"{config['test_rows']:,} fresh rows."
    )
    page.bullets(_MEANINGS)
    for relation, title in ("related", "Related tasks"), ("unrelated", "Control: unrelated tasks"):
        page.section(title)
        own = comparisons[comparisons["relation"] == relation]
        caption = "Means and 95% intervals over trials. To the right of zero, joint search wins. "
        if relation == "related":
            caption += "The band is the published range against separate search."
        else:
            page.paragraph("In each task, variables with equally many levels are shuffled.")
        page.figure(
            [_reductions(own, measure, relation == "related") for measure in MEASURES],
            [f"The reduction in {name} against each baseline" for name in MEASURES.values()],
            caption,
        )
        page.table(_means(scores[scores["relation"] == relation]))
        page.table(_tests(own), folded="The paired t tests")
    page.claims_section()
    page.section("Choosing δ")
    networks = list(curves["network"].unique())
    page.figure(
        [_validation(curves, network) for network in networks],
        [f"Validation likelihood against the penalty on {network}" for network in networks],
        "Joint search on the validation rows, at the best prior size for each penalty.",
    )
    page.save(folder, out, comparisons=comparisons)


def _reductions(comparisons: pd.DataFrame, measure: str, published: bool) -> Figure:
    rows = comparisons[comparisons["measure"] == measure]
    frame = rows.assign(
        category="against\n" + rows["versus"].map(BASELINES), series=rows["network"].str.upper()
    )
    frame[["mean", "low", "high"]] = 100 * rows[["reduction", "reduction_low", "reduction_high"]]
    label = f"reduction in {MEASURES[measure]} (%)"
    figure = interval_plot(frame, label, reference=0, width=5.0, height=3.2)
    if published:
        least, most = 100 * np.array(PUBLISHED[measure])
        figure.axes[0].fill_betweenx([-0.4, 1.4], least, most, color=GREY, alpha=0.15, lw=0)
    return figure


def _means(scores: pd.DataFrame) -> ReportTable:
    ordered = scores.astype({"method": pd.CategoricalDtype(list(_METHODS))})
    columns = {"kl_divergence": "KL divergence", "edit_distance": "Edit distance", **_ARC_ERRORS}
    frame = ordered.groupby(["network", "method"], as_index=False)[list(columns)].mean()
    frame = frame.assign(network=frame["network"].str.upper(), method=frame["method"].map(_METHODS))
    formats = dict.fromkeys(columns.values(), ".1f") | {"KL divergence": ".3f"}
    names = {"network": "Network", "method": "Method", **columns}
    return ReportTable(frame.rename(columns=names), "Means over tasks and trials", formats)


def _tests(comparisons: pd.DataFrame) -> ReportTable:
    frame = comparisons.replace({"measure": MEASURES, "versus": BASELINES})
    headings = {"network": "Network", "measure": "Measure", "versus": "Joint search minus"}
    headings |= {"mean_difference": "Difference", "ci_low": "95% from", "ci_high": "to"}
    headings |= {"p_value": "One-sided p", "p_holm": "Holm p"}
    return ReportTable.of_columns(frame, headings, network=str.upper)


def _validation(curves: pd.DataFrame, network: str) -> Figure:
    figure, axes = new_figure(width=5.0, height=3.2)
    own = curves[(curves["network"] == network) & (curves["method"] == "together")]
    for index, (relation, rows) in enumerate(own.groupby("relation")):
        best = rows.groupby("penalty")["log_likelihood"].max()
        penalties = [f"{penalty:g}" for penalty in best.index]
        axes.plot(penalties, best - best.iloc[0], label=f"{relation} tasks", **style(index + 2))
    # Unrelated tasks fall far enough to flatten the other line.
    top = max(axes.lines[0].get_ydata().max(), 0.01)
    axes.set_ylim(-3 * top, 1.5 * top)
    axes.set(title=network.upper(), xlabel="penalty, −log(1 − δ)", ylabel="gain (nats a row)")
    axes.legend(frameon=False)
    return figure
