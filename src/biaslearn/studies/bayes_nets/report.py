"""The study's tables, claims and page, from its stored scores."""

from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from biaslearn.pipeline.kinds import Config
from biaslearn.report.figures import GREY, new_figure, style
from biaslearn.report.intervals import interval_plot
from biaslearn.report.page import Page
from biaslearn.report.tables import ReportTable
from biaslearn.studies.bayes_nets import v1
from biaslearn.studies.bayes_nets.candidates import at_prior
from biaslearn.studies.bayes_nets.claims import (
    PUBLISHED,
    arms,
    further_claims,
    headlines,
)
from biaslearn.studies.bayes_nets.comparisons import BASELINES, MEASURES, compare
from biaslearn.studies.common.protocols import Protocols, power, show_headlines
from biaslearn.studies.common.report import StudyReport

_TITLE = "Learning related Bayesian networks together"
_MEANINGS = [
    "Joint search: the graphs are climbed together, under a penalty on their differences.",
    "Plain separate search: each graph is climbed alone (δ = 0).",
    "Tuned separate search: the same, with a cost for each arc, chosen from the penalty's grid.",
    "One pooled network: a graph and its probabilities from all tasks' rows, tuned likewise.",
    "One pooled graph: a graph from all tasks' rows, with each task's own probabilities.",
]
_UNKNOWN = [
    "The prior size. The section on it gives the result for each size tried.",
    "Where the joint search starts. Here it starts from the separate graphs and from empty ones, "
    "which is one and the same search at δ = 0.",
    "The values of δ that were tried, and any limit on a variable's parents.",
    "How a table changed when it lost a parent. Here the parent is averaged out.",
    "Which network, and which way of making tasks, gave each end of the published ranges. So each "
    "network is held to the lower end.",
]
_ARC_ERRORS = {"missing_arcs": "missing", "extra_arcs": "extra", "reversed_arcs": "reversed"}


def write_report(config: Config, folder: Path, out: Path) -> None:
    scores, curves = (
        pd.read_csv(folder / name, converters={"network": str})
        for name in ("scores.csv", "diagnostics.csv")
    )
    if "protocols" in config:
        comparisons = compare(scores, config)
        results = headlines(scores, config)
        claims = [claim for result in results for claim in result.claims()]
        page = StudyReport(_TITLE, claims + further_claims(comparisons, config))
        show_headlines(page, results, _protocols(config))
        _design(page, config)
        _source(page, comparisons, config)
    else:
        comparisons = compare(v1.upgraded(scores, config), config)
        page = StudyReport(_TITLE, v1.claims(comparisons))
        _design(page, config)
    _tuned(page, scores, comparisons, config)
    page.claims_section()
    page.section("Choosing δ")
    networks = list(curves["network"].unique())
    page.figure(
        [_validation(curves, network) for network in networks],
        [f"Validation likelihood against the penalty on {network}" for network in networks],
        "Joint search on the validation rows, at the best prior sizes for each penalty.",
    )
    page.save(folder, out, comparisons=comparisons)


def _protocols(config: Config) -> Protocols:
    return Protocols(
        {
            "source": "joint against plain separate search. One BDeu prior of size "
            f"{config['protocols']['source_prior_size']:g} scores the graphs and smooths their "
            "tables, and only δ is chosen.",
            "tuned": "every method chooses the prior that scores its graphs, another that smooths "
            "its tables, and a cost for each arc. The joint search also chooses δ; its arc cost is "
            "0 or the one that the separate search chose.",
        },
        _UNKNOWN,
    )


def _design(page: Page, config: Config) -> None:
    page.section("Design")
    page.paragraph(
        f"In each of {config['trials']} trials, {config['tasks']} tasks were made from a known "
        f"network by deleting each arc with probability {config['deletion_probability']:g}. A task "
        f"has {config['train_rows']:,} training rows, and every method chose its settings by the "
        f"likelihood of {config['validation_rows']:,} more. Edit distance counts missing, extra "
        "and reversed arcs. KL divergence from the task's true network is in nats, estimated on "
        f"{config['test_rows']:,} fresh rows."
    )
    page.bullets(_MEANINGS)


def _source(page: Page, comparisons: pd.DataFrame, config: Config) -> None:
    page.paragraph(
        "The distance between classes counts the pairs of variables on which two graphs' "
        "equivalence classes differ, so it forgives directions that no data could show. Intervals "
        "are not adjusted for their number; the folded tests give Holm's p."
    )
    related = comparisons[comparisons["relation"] == "related"]
    page.table(_power(related, config))

    page.section("Source protocol: the prior size")
    sizes = {at_prior(size)[1]: f"prior size {size:g}" for size in config["prior_sizes"]}
    _figures(page, related, sizes, len(sizes), "Joint against plain separate search. ")

    sweep = comparisons[comparisons["relation"] == "sweep"]
    if len(sweep):
        page.section("Source protocol: the deletion probability")
        labels = sweep["deletion_probability"].map("{:g} deleted".format)
        trials = config["protocols"]["sweep"]["trials"]
        for baseline in "separate_plain", "pooled_graph":
            rows = sweep.assign(versus=labels)[sweep["versus"] == baseline]
            lead = f"Joint search against {BASELINES[baseline]}, in {trials} trials a point. "
            _figures(page, rows, {label: label for label in labels}, 0, lead)


def _tuned(page: Page, scores: pd.DataFrame, comparisons: pd.DataFrame, config: Config) -> None:
    against = {name: f"against\n{title}" for name, title in BASELINES.items()}
    methods = {"together": "joint search", **BASELINES}
    for size in config["prior_sizes"]:
        together, separate = at_prior(size)
        methods[together] = f"joint search, prior fixed at {size:g}"
        methods[separate] = f"separate search, prior fixed at {size:g}"
    titles = {"related": "Tuned protocol: related tasks", "unrelated": "Control: unrelated tasks"}
    for relation, title in titles.items():
        page.section(title)
        own, means = (frame[frame["relation"] == relation] for frame in (comparisons, scores))
        if relation == "unrelated":
            page.paragraph(
                f"In {means['trial'].nunique()} trials, each task's variables with equally many "
                "levels were shuffled."
            )
        _figures(page, own, against, 2 if relation == "related" else 0)
        page.table(_means(means, methods))
        page.table(_tests(own, methods), folded="The paired t tests")


def _figures(
    page: Page, comparisons: pd.DataFrame, labels: dict[str, str], banded: int, lead: str = ""
) -> None:
    """A plot for each measure. The published range lies behind the first `banded` baselines."""
    rows = comparisons.assign(category=comparisons["versus"].map(labels)).dropna(subset="category")
    measures = list(rows["measure"].unique())
    band = " The band is the published range against separate search." if banded else ""
    page.figure(
        [_reductions(rows, measure, banded) for measure in measures],
        [f"The reduction in {MEASURES[measure]}" for measure in measures],
        f"{lead}Means and 95% intervals. To the right of zero, joint search wins.{band}",
    )


def _reductions(comparisons: pd.DataFrame, measure: str, banded: int) -> Figure:
    rows = comparisons[comparisons["measure"] == measure]
    frame = rows.assign(series=rows["network"].str.upper())
    frame[["mean", "low", "high"]] = 100 * rows[["reduction", "reduction_low", "reduction_high"]]
    label = f"reduction in\n{MEASURES[measure]} (%)"
    width = 3.4 if rows["category"].str.len().max() < 20 else 5.0
    figure = interval_plot(frame, label, reference=0, width=width, height=3.2)
    if banded and measure in PUBLISHED:
        least, most = 100 * np.array(PUBLISHED[measure])
        figure.axes[0].fill_betweenx(
            [-0.4, banded - 0.6], least, most, color=GREY, alpha=0.15, lw=0
        )
    return figure


def _power(related: pd.DataFrame, config: Config) -> ReportTable:
    protocols = {baseline: name for name, (_, baseline) in arms(config).items()}
    rows = related[related["versus"].isin(protocols) & related["measure"].isin(PUBLISHED)]
    least = rows["measure"].map(lambda measure: PUBLISHED[measure][0]) * rows["baseline_mean"]
    frame = rows.assign(power=power(least, rows["std_error"], rows["df"]))
    frame = frame.replace({"versus": protocols, "measure": MEASURES})
    frame = frame.pivot(index=["network", "measure"], columns="versus", values="power")
    return ReportTable.of_columns(
        frame.reset_index(),
        {"network": "Network", "measure": "Measure", "source": "Source", "tuned": "Tuned"},
        "Power: the chance that the interval excludes zero, if the least published gain is true",
        network=str.upper,
        source=".0%",
        tuned=".0%",
    )


def _means(scores: pd.DataFrame, methods: dict[str, str]) -> ReportTable:
    ordered = scores.astype({"method": pd.CategoricalDtype(list(methods))})
    columns = {"kl_divergence": "KL divergence", "edit_distance": "Edit distance", **_ARC_ERRORS}
    if "class_distance" in scores:
        columns["class_distance"] = "Between classes"
    frame = ordered.groupby(["network", "method"], as_index=False)[list(columns)].mean()
    frame = frame.assign(network=frame["network"].str.upper(), method=frame["method"].map(methods))
    formats = dict.fromkeys(columns.values(), ".1f") | {"KL divergence": ".3f"}
    names = {"network": "Network", "method": "Method", **columns}
    return ReportTable(frame.rename(columns=names), "Means over tasks and trials", formats)


def _tests(comparisons: pd.DataFrame, methods: dict[str, str]) -> ReportTable:
    frame = comparisons.replace({"measure": MEASURES, "method": methods, "versus": methods})
    headings = {"network": "Network", "measure": "Measure", "method": "Method", "versus": "Minus"}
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
