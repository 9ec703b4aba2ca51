"""The study's tables, claims and page, from its stored scores."""

from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from biaslearn.pipeline.kinds import Config
from biaslearn.report.figures import GREY, new_figure, style
from biaslearn.report.page import Page
from biaslearn.report.tables import ReportTable, format_p, write_csv
from biaslearn.studies.bayes_nets.claims import BASELINES, MEASURES, PUBLISHED, compare, judge
from biaslearn.studies.common.claims import show_claims, tally, write_claims
from biaslearn.studies.common.provenance import show_provenance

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
    claims = judge(comparisons)
    write_csv(out / "comparisons.csv", comparisons)
    write_claims(out / "claims.csv", claims)

    page = Page("Learning related Bayesian networks together", f"Claims: {tally(claims)}")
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
    page.section("Claims")
    show_claims(page, claims)
    page.section("Choosing δ")
    networks = list(curves["network"].unique())
    page.figure(
        [_validation(curves, network) for network in networks],
        [f"Validation likelihood against the penalty on {network}" for network in networks],
        "Joint search on the validation rows, at the best prior size for each penalty.",
    )
    show_provenance(page, folder)
    page.write(out / "report.html")


def _reductions(comparisons: pd.DataFrame, measure: str, published: bool) -> Figure:
    figure, axes = new_figure(width=5.0, height=3.2)
    networks = comparisons[comparisons["measure"] == measure].groupby("network")
    for index, (network, rows) in enumerate(networks):
        mean, low = 100 * rows["reduction"], 100 * rows["reduction_low"]
        places = np.arange(len(rows)) + 0.5 * (index - (len(networks) - 1) / 2) / len(networks)
        label = str(network).upper()
        axes.errorbar(mean, places, xerr=(mean - low).abs(), ls="", label=label, **style(index))
    if published:
        least, most = PUBLISHED[measure]
        axes.fill_betweenx([-0.4, 1.4], 100 * least, 100 * most, color=GREY, alpha=0.15, lw=0)
    axes.axvline(0, color=GREY, linewidth=1)
    axes.set_yticks(range(len(BASELINES)), [f"against\n{name}" for name in BASELINES.values()])
    axes.set(xlabel=f"reduction in {MEASURES[measure]} (%)", ylim=(len(BASELINES) - 0.5, -0.5))
    figure.legend(loc="outside upper right", ncols=3, frameon=False)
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
    frame = pd.DataFrame(
        {
            "Network": comparisons["network"].str.upper(),
            "Measure": comparisons["measure"].map(MEASURES),
            "Joint search minus": comparisons["versus"].map(BASELINES),
            "Difference": comparisons["mean_difference"],
            "95% from": comparisons["ci_low"],
            "to": comparisons["ci_high"],
            "One-sided p": comparisons["p_value"],
            "Holm p": comparisons["p_holm"],
        }
    )
    return ReportTable(frame, formats={"One-sided p": format_p, "Holm p": format_p})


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
