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
from biaslearn.studies.common.report import StudyReport
from biaslearn.studies.ensembles.analysis import ALL, BASELINES, COSTS, NETS, WITHOUT, Analysis
from biaslearn.studies.ensembles.claims import PUBLISHED, judge

_METHODS = {
    "selection": "selection",
    **{name: title.removeprefix("the ") for name, title in BASELINES.items()},
    **{name: f"selection without {guard}" for name, guard in WITHOUT.items()},
    "shuffled": "control: selection on shuffled labels",
}
_INTERVALS = "Black marks are means over all data sets, with 95% intervals; the others are each "


def write_report(config: Config, folder: Path, out: Path) -> None:
    scores, models, splits = (
        pd.read_csv(folder / f"{name}.csv", converters={"dataset": str})
        for name in ("scores", "diagnostics", "splits")
    )
    analysis = Analysis(scores, models, splits, config["folds"])
    page = StudyReport("Ensemble selection and compression", judge(analysis))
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
    _selection(page, analysis)
    _compression(page, analysis, config["compression"])
    page.claims_section()
    tests = analysis.comparisons.drop(columns=["family", "alternative", "std_error", "df", "note"])
    page.table(
        ReportTable(tests, formats={"p_value": format_p, "p_holm": format_p}), folded="All tests"
    )
    tables = {name: getattr(analysis, name) for name in ("comparisons", "shares", "ratios")}
    page.save(folder, out, **tables)


def _selection(page: Page, analysis: Analysis) -> None:
    page.section("Selection")
    page.paragraph(
        "Scores are normalised for each data set and metric: 0 is chance (for calibration, the "
        "worst model) and 1 is the best mean of any method or model."
    )
    frame = analysis.comparisons.rename(columns={"mean_difference": "mean", "versus": "category"})
    label = "selection's gain in normalised score"
    # Unpenalised stacking lies so far out that it would flatten the rest.
    near = {name: _METHODS[name] for name in BASELINES if name != "stacking"}
    page.figure(
        [
            _dots(frame[frame["family"] == "baselines"], near, label, 0),
            _dots(frame, {name: f"without\n{guard}" for name, guard in WITHOUT.items()}, label, 0),
        ],
        ["Selection against each baseline", "Selection against itself without each guard"],
        f"{_INTERVALS}data set's. Unpenalised stacking is in the table.",
    )
    by_metric = analysis.normalised.groupby("metric").mean().loc[list(OF_CLASSES), list(_METHODS)].T
    table = by_metric.rename(columns={name: one.title for name, one in OF_CLASSES.items()})
    table.insert(0, "mean", by_metric.mean(axis="columns"))
    table.insert(1, "published", pd.Series(PUBLISHED))
    formats = dict.fromkeys(table.columns, ".3f")
    table = table.rename(index=_METHODS).reset_index()
    page.table(
        ReportTable(table, "Normalised test scores, as means over data sets and splits", formats)
    )


def _compression(page: Page, analysis: Analysis, settings: Mapping[str, int]) -> None:
    page.section("Compression")
    page.paragraph(
        f"The ensemble selected for squared error labelled the training and validation rows and "
        f"{settings['synthetic_rows']:,} synthetic ones, for a net of {settings['hidden']} hidden "
        "units. The net on the true labels chose between two widths and three weight decays."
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
