"""The study's tables, claims and page, from its stored scores."""

from collections.abc import Mapping
from pathlib import Path

import pandas as pd
from matplotlib.figure import Figure

from biaslearn.algorithms.ensembles.metrics import OF_CLASSES
from biaslearn.pipeline.kinds import Config
from biaslearn.report.intervals import interval_plot
from biaslearn.report.page import Page
from biaslearn.report.tables import ReportTable, format_p
from biaslearn.studies.common.protocols import Protocols, power, show_headlines
from biaslearn.studies.common.report import StudyReport
from biaslearn.studies.ensembles import v1
from biaslearn.studies.ensembles.analysis import (
    ALL,
    BASELINES,
    COSTS,
    NETS,
    TUNED,
    WITHOUT,
    Analysis,
)
from biaslearn.studies.ensembles.claims import (
    PUBLISHED,
    PUBLISHED_BY_METRIC,
    compression_row,
    further_claims,
    headlines,
)

_TITLE = "Ensemble selection and compression"
_METHODS = {
    "selection": "selection",
    **{name: title.removeprefix("the ") for name, title in BASELINES.items()},
    "tuned_selection": "tuned selection",
    "tuned_average": "tuned average",
    "tuned_bayesian_average": "tuned Bayesian average",
    **{name: f"selection without {guard}" for name, guard in WITHOUT.items()},
    "shuffled": "control: selection on shuffled labels",
}
_PROTOCOLS = Protocols(
    {
        "source": "selection with the talk's five guards, against the best single model, the "
        "average of all, their Bayesian average and unpenalised logistic stacking. The source had "
        "other problems, and about 2,000 models and 1,000 selection rows; ours are under Design.",
        "tuned": "by cross-validation within the selection rows, selection chooses how much to "
        "prune and whether to bag, the average how many of the best models to take, the Bayesian "
        "average a temperature, and stacking a ridge penalty on the principal components of the "
        "log odds. The best single model has nothing more to choose.",
    },
    [
        "How much was pruned, and when a climb stopped. Here a quarter of the library is kept, and "
        "a climb ends after 30 steps, or 5 without a gain.",
        "Which guards the talk's table used, and which models it calibrated. Here every method "
        "gets the whole library Platt-scaled.",
        "The models' settings, the Bayesian average's prior, and any penalty in the stacking.",
        "The floor of each normalised scale, and how the mimic's 97% was reckoned.",
    ],
)
_INTERVALS = "Black marks are means over all data sets, with 95% intervals; the others are each "


def write_report(config: Config, folder: Path, out: Path) -> None:
    scores, models, splits = (
        pd.read_csv(folder / f"{name}.csv", converters={"dataset": str})
        for name in ("scores", "diagnostics", "splits")
    )
    if "protocols" in config:
        analysis = Analysis(scores, models, splits, config["folds"])
        results = headlines(analysis)
        claims = [claim for result in results for claim in result.claims()]
        page = StudyReport(_TITLE, [*claims, *further_claims(analysis)])
        show_headlines(page, results, _PROTOCOLS, [compression_row(analysis)])
    else:
        analysis = v1.OneProtocolAnalysis(scores, models, splits, config["folds"])
        page = StudyReport(_TITLE, v1.claims(analysis))
    page.section("Design")
    repeated = f", {config['repeats']} times over" if config["repeats"] > 1 else ""
    page.paragraph(
        f"Each data set was cut into {config['folds']} folds{repeated}. "
        f"In turn, one fold tested, the next gave up to {config['validation_rows']:,} validation "
        f"rows, and up to {config['train_rows']:,} other rows trained a library of "
        f"{models['model'].nunique()} models. Every method combined that library on the validation "
        "rows. Intervals are corrected for the folds' overlap, and hold for these data sets only."
    )
    rows = splits.groupby("dataset", as_index=False)[["train", "validation", "test"]].mean()
    page.table(ReportTable(rows, "Mean rows in a split", dict.fromkeys(rows.columns[1:], ",.0f")))
    if "protocols" in config:
        page.table(_power(analysis))
        chosen = pd.read_csv(folder / "tuning.csv").query("chosen")
        counts = chosen.replace({"method": _METHODS}).groupby(["method", "setting"]).size()
        page.table(counts.reset_index(name="splits"), folded="The settings that were chosen")
    _selection(page, analysis)
    _by_metric(page, analysis)
    _compression(page, analysis, config["compression"])
    page.claims_section()
    tests = analysis.comparisons.drop(columns=["family", "alternative", "std_error", "df", "note"])
    page.table(
        ReportTable(tests, formats={"p_value": format_p, "p_holm": format_p}), folded="All tests"
    )
    tables = ("comparisons", "shares", "ratios", "by_metric")
    page.save(folder, out, **{name: getattr(analysis, name) for name in tables})


def _power(analysis: Analysis) -> ReportTable:
    tests = analysis.comparisons.set_index(["family", "dataset", "versus"]).xs(ALL, level="dataset")
    margins = [PUBLISHED["selection"] - PUBLISHED[rival] for rival in TUNED]
    frame = pd.DataFrame({"against": [_METHODS[rival] for rival in TUNED], "published": margins})
    for protocol, family, rivals in (
        ("source", "baselines", TUNED),
        ("tuned", "tuned", TUNED.values()),
    ):
        rows = tests.loc[[(family, rival) for rival in rivals]]
        frame[protocol] = power(margins, rows["std_error"], rows["df"])
    caption = "Power: the chance that the interval excludes zero, if the published lead is true"
    return ReportTable(frame, caption, {"published": ".3f", "source": ".0%", "tuned": ".0%"})


def _selection(page: Page, analysis: Analysis) -> None:
    page.section("Selection")
    page.paragraph(
        "Scores are normalised for each data set and metric: 0 is chance (for calibration, the "
        "worst model) and 1 is the best mean of any method or model."
    )
    frame = analysis.comparisons.rename(columns={"mean_difference": "mean", "versus": "category"})
    label = "selection's gain in normalised score"
    # Unpenalised stacking lies so far out that it would flatten the rest.
    near = {name: _METHODS[name] for name in (*BASELINES, *TUNED.values()) if name != "stacking"}
    plots = {"Selection against each baseline": frame[frame["family"] == "baselines"]}
    if len(tuned := frame[frame["family"] == "tuned"]):
        plots["Tuned selection against each tuned baseline"] = tuned
        page.paragraph(
            "Pruning, the sorted start, replacement and calibration are each taken from selection "
            "without bags, and are judged against that; the control has no bags either."
        )
    figures = {title: _dots(rows, near, label, 0) for title, rows in plots.items()}
    guards = {name: f"without\n{guard}" for name, guard in WITHOUT.items()}
    figures["Selection against itself without each guard"] = _dots(
        frame[frame["family"] == "guards"], guards, label, 0
    )
    for title, figure in figures.items():
        figure.suptitle(title, fontsize="medium")
    caption = f"{_INTERVALS}data set's. Unpenalised stacking is in the table."
    page.figure(list(figures.values()), list(figures), caption)
    methods = [method for method in _METHODS if method in analysis.normalised]
    by_metric = analysis.normalised.groupby("metric").mean().loc[list(OF_CLASSES), methods].T
    table = by_metric.rename(columns={name: one.title for name, one in OF_CLASSES.items()})
    table.insert(0, "mean", by_metric.mean(axis="columns"))
    table.insert(1, "published", pd.Series(PUBLISHED))
    formats = dict.fromkeys(table.columns, ".3f")
    table = table.rename(index=_METHODS).reset_index()
    page.table(
        ReportTable(table, "Normalised test scores, as means over data sets and splits", formats)
    )


def _by_metric(page: Page, analysis: Analysis) -> None:
    page.section("For each metric")
    tests = analysis.by_metric.set_index("metric")
    tests = tests.loc[[name for name in OF_CLASSES if name in tests.index]]
    titles = {name: metric.title for name, metric in OF_CLASSES.items()}
    frame = tests.assign(
        category=tests.index.map(titles),
        mean=tests["mean_difference"],
        low=tests["ci_low"],
        high=tests["ci_high"],
    ).reset_index(drop=True)
    best = frame[frame["versus"] == "best"]
    best = best.assign(series=best["method"].map(_METHODS))[best["family"] != "control"]
    leads = [ours - single for ours, single in PUBLISHED_BY_METRIC.values()]
    published = pd.DataFrame({"category": titles.values(), "series": "published", "mean": leads})
    page.figure(
        interval_plot(
            pd.concat([best, published], ignore_index=True),
            "gain in normalised score over the best single model",
            reference=0,
            styles={"published": {"color": "black", "marker": "x"}},
            width=7,
            height=4.6,
        ),
        "Selection against the best single model, for each metric",
        "Both choose for the metric on which they are scored. Means over the data sets, with 95% "
        "intervals that are not adjusted for their number.",
    )
    marks = (frame["low"] > 0) | (frame["high"] < 0)
    frame["cell"] = frame["mean"].map("{:+.3f}".format) + marks.map({True: "†", False: ""})
    frame[["method", "versus"]] = frame[["method", "versus"]].replace(_METHODS)
    cells = frame.pivot_table("cell", ["method", "versus"], "category", aggfunc="first", sort=False)
    caption = "Gains in normalised score; † marks a 95% interval that excludes zero"
    page.table(ReportTable(cells.reset_index(), caption))


def _compression(page: Page, analysis: Analysis, settings: Mapping[str, int]) -> None:
    page.section("Compression")
    page.paragraph(
        f"The ensemble selected for squared error labelled the training and validation rows and "
        f"{settings['synthetic_rows']:,} synthetic ones, for a net of {settings['hidden']} hidden "
        "units. The net on the true labels chose between two widths and three weight decays. "
        "An ensemble's cost is that of the fits that it draws on, each whole and counted once."
    )
    shares = analysis.shares.rename(columns={"share": "mean", "net": "category"})
    shares[["mean", "ci_low", "ci_high"]] *= 100
    names = {name: f"net on\n{rows}" for name, rows in NETS.items()}
    label = "share of the ensemble's gain over a constant (%)"
    page.figure(
        _dots(shares[shares["over"] == "constant"], names, label, 100),
        "The share of the ensemble's gain that each net keeps",
        f"{_INTERVALS}data set's.",
    )
    scores = analysis.scores.query("metric == 'squared_error' and repeat < @settings['repeats']")
    columns = {"constant": "constant", "selection": "ensemble", **NETS}
    errors = scores.pivot_table("score", "dataset", "method")[list(columns)].rename(columns=columns)
    page.table(
        ReportTable(errors.reset_index(), "RMS test error", dict.fromkeys(errors.columns, ".4f"))
    )
    ratios = analysis.ratios.pivot_table("ratio", "dataset", "cost", sort=False)
    ratios = ratios.rename(columns=COSTS)
    caption = "The ensemble's cost over the mimic's: bytes in arrays, and CPU time on one thread"
    page.table(ReportTable(ratios.reset_index(), caption, dict.fromkeys(ratios.columns, ",.0f")))


def _dots(frame: pd.DataFrame, names: Mapping[str, str], label: str, reference: float) -> Figure:
    """Only the mean over all data sets has its interval drawn."""
    frame = frame[frame["category"].isin(names)].replace({"category": names})
    overall = frame["dataset"] == ALL
    frame = frame.assign(
        series=frame["dataset"], low=frame["ci_low"][overall], high=frame["ci_high"][overall]
    )
    styles = {ALL: {"color": "black", "markersize": 7}}
    return interval_plot(frame, label, reference=reference, styles=styles, height=4.2)
