"""The report's sections on what was trained and chosen."""

import pandas as pd

from biaslearn.report.page import Page
from biaslearn.report.tables import ReportTable
from biaslearn.studies.paper.claims.study_data import CHOICE, StudyData
from biaslearn.studies.paper.report import figures
from biaslearn.studies.paper.report.tables import in_order
from biaslearn.studies.paper.report.units import unit_of

_SHORT = {"combination_size": "M", "train_size": "n", "n_parameters": "N"}
_HEALTH = {
    "candidates": ("candidates for a choice", ".0f"),
    "runs": ("runs", ",.0f"),
    "diverged": ("diverged", ",.0f"),
    "reached_cap": ("reached the epoch cap", ",.0f"),
    "saturation": ("saturated activations", ".1%"),
}


def show_architectures(page: Page, data: StudyData) -> None:
    scores = data.scores.dropna(subset="architecture")
    if scores.empty:
        return
    page.section("Chosen architectures")
    nets = sorted(data.config["architectures"], key=lambda hidden: (len(hidden), hidden))
    names = ["-".join(map(str, hidden)) or "none" for hidden in nets]
    names += sorted(set(scores["architecture"]) - set(names))
    drawn, alts = [], []
    for size, rows in scores.groupby("train_size"):
        shares = pd.crosstab(rows["architecture"], rows["method"], normalize="columns")
        shares = shares.reindex(index=names, columns=in_order(shares.columns), fill_value=0.0)
        drawn.append(figures.architectures(shares, f"{size} examples"))
        favourites = ", ".join(f"{name} {column.idxmax()}" for name, column in shares.items())
        alts.append(f"Architectures chosen at {size} examples; most often: {favourites}")
    page.figure(
        drawn,
        alts,
        "The per cent of each method's tasks that got each architecture, chosen on validation "
        "error. A method may have had a shorter list. One that starts from the separate nets "
        "takes the architecture that did best in separate training.",
        names=[f"architectures_at_{size}" for size in sorted(set(scores["train_size"]))],
    )


def show_settings(page: Page, data: StudyData) -> None:
    diagnostics = data.diagnostics.dropna(subset="value")
    grids = diagnostics[diagnostics["measurement"] == "validation_error_by_setting"]
    if grids.empty:
        return
    unit = unit_of(data.config)
    page.section("Error over d and λ")
    for method in in_order(grids["method"]):
        grid = grids[grids["method"] == method]
        chosen = data.scores[data.scores["method"] == method].drop_duplicates(CHOICE)
        lambdas = sorted(set(grid["lambda"]))
        drawn, alts = [], []
        for size, rows in grid.groupby("train_size"):
            counts = chosen.loc[chosen["train_size"] == size, "architecture"].value_counts()
            net = counts.reindex(sorted(set(rows["architecture"])), fill_value=0).idxmax()
            title = f"{size:g} examples, net {net}"
            drawn.append(
                figures.error_by_setting(rows[rows["architecture"] == net], lambdas, title, unit)
            )
            alts.append(f"Validation error of {method} over d for each λ: {title}")
        page.figure(
            drawn,
            alts,
            f"Mean validation error of {method} for its most often chosen architecture, over all "
            "data sets and combinations. The band is 0.3 N to 0.7 N. The scales differ.",
        )
        keys = ["train_size", "architecture", "n_parameters", "d"]
        frame = grid.groupby([*keys, "lambda"])["value"].mean().unstack()
        frame.columns = [f"λ = {weight:g}" for weight in frame.columns]
        formats = dict.fromkeys(frame.columns, unit.error)
        page.table(
            ReportTable(frame.reset_index().rename(columns=_SHORT), formats=formats),
            name=f"{method}_settings",
            folded=f"Validation error of {method} for every architecture",
        )


def show_training(page: Page, data: StudyData) -> None:
    rows = data.diagnostics[data.diagnostics["measurement"].isin(list(_HEALTH))]
    keys = ["method", "combination_size", "train_size"]
    frame = rows.groupby([*keys, "measurement"])["value"].mean().unstack()
    if frame.empty:
        return
    page.section("Training")
    page.paragraph(
        "A method with more candidates has more chances to do well. A run that diverged is never "
        "chosen; one that reached the cap might have improved further. Separate training uses the "
        "same nets under every combination size."
    )
    names = {key: name for key, (name, _) in _HEALTH.items() if key in frame.columns}
    frame = frame[list(names)].reset_index().rename(columns=_SHORT | names)
    page.table(
        ReportTable(frame, formats=dict(_HEALTH.values())),
        name="training",
        folded="Runs of each method",
    )
