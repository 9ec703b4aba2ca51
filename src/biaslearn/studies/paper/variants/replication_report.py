"""The replication's tables, claims and page, from its stored scores and diagnostics."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

import pandas as pd

from biaslearn.pipeline.kinds import Config
from biaslearn.report.latex import write_document
from biaslearn.report.tables import ReportTable, write_csv, write_markdown
from biaslearn.stats.result import ALPHA
from biaslearn.studies.common.claims import Claim, tally
from biaslearn.studies.common.report import StudyReport
from biaslearn.studies.paper.claims.assessment import Assessment
from biaslearn.studies.paper.claims.cells import AGREES
from biaslearn.studies.paper.claims.scope import NOT_THE_PAPERS_DESIGN
from biaslearn.studies.paper.collect import stack_parts
from biaslearn.studies.paper.report import tables
from biaslearn.studies.paper.report.units import RATE
from biaslearn.studies.paper.variants import summary
from biaslearn.studies.paper.variants.replication import designs_of

_CELL = ["table", "method", "versus", "combination_size", "train_size"]
_CAPTIONS = {
    1: "Table 1. One-sided p-values against the baseline",
    2: "Table 2. Two-sided p-values between methods",
}
_CHOSEN_TO_MATCH = (
    "These settings were chosen to match the paper. Where they agree with it, they show that the "
    "published results are reachable; this is no independent replication."
)


def write_report(config: Config, folder: Path, out: Path) -> None:
    studies = designs_of(config)
    outcomes = summary.assess_parts(studies, folder / "scores.csv", "seed")
    cells = stack_parts({seed: outcome.cells for seed, outcome in outcomes.items()}, "seed")
    by_seed = summary.claims_by_part(outcomes, "seed")
    counts, claims = count_cells(cells), count_claims(by_seed)
    if departures := summary.departures_of(outcomes):
        claims = summary.with_caveat(claims, NOT_THE_PAPERS_DESIGN)
    # Each file is read on its own too, so each carries the statement.
    caveat = _CHOSEN_TO_MATCH if config["chosen_to_match"] else ""
    if caveat:
        claims = summary.with_caveat(claims, caveat)
        cells, counts, by_seed = (rows.assign(caveat=caveat) for rows in (cells, counts, by_seed))

    page = StudyReport(
        "Can the paper's results be reached?"
        if caveat
        else "Do the paper's conclusions hold on other seeds?",
        claims,
        f"The study of Ghosn and Bengio (2000) on {len(studies)} seeds, each with its own inputs, "
        "functions, combinations and starting weights.",
    )
    if caveat:
        page.callout(caveat, "warning")
    if departures:
        page.callout(f"This is not the paper's design: {'; '.join(departures)}.", "warning")
    page.callout(f"{_tally_cells(counts, cells)} Of the paper's claims: {tally(claims)}.")
    page.claims_section("The claims")
    measured = summary.by_claim(by_seed)
    page.table(
        measured[["claim", "seed", "verdict", "measured"]],
        name="claims_by_seed",
        folded="Each seed's measurement",
    )
    page.section("The cells")
    for number in _CAPTIONS:
        rows = counts[counts["table"] == number]
        table = _cell_table(rows, list(studies), number)
        table = replace(table, caption=f"{table.caption} {caveat}".strip())
        if rows.empty:
            page.export(f"table{number}", table)
        else:
            page.table(table, name=f"table{number}")
        write_csv(out / f"table{number}.csv", rows.drop(columns="table"))
        write_markdown(out / f"table{number}.md", table)
        write_document(out / f"table{number}.tex", table)
    page.section("Error by seed")
    page.table(_errors(outcomes), name="errors")
    page.save(folder, out, comparisons=cells, claims_by_seed=by_seed.drop(columns="rule"))


def _tally_cells(counts: pd.DataFrame, cells: pd.DataFrame) -> str:
    compared = counts[counts["seeds_compared"] > 0]
    if compared.empty:
        return "No cell can be compared with Tables 1 and 2."
    always = (compared["seeds_agreeing"] == compared["seeds"]).sum()
    never = (compared["seeds_agreeing"] == 0).sum()
    most = (2 * compared["seeds_agreeing"] > compared["seeds"]).sum()
    each = (cells["agreement"] == AGREES).groupby(cells["seed"]).sum()
    return (
        f"Of {len(compared)} cells, {always} reach the published conclusion at 5% in every seed, "
        f"{len(compared) - always - never} in some and {never} in none. By majority {most} do, "
        f"and seed by seed {', '.join(map(str, each))}."
    )


def _cell_table(counts: pd.DataFrame, seeds: list[int], number: int) -> ReportTable:
    p_names = {"published_p": "published", **{f"p_{seed}": f"seed {seed}" for seed in seeds}}
    agrees = [
        f"{row.seeds_agreeing} of {row.seeds_compared}" if row.seeds_compared else ""
        for row in counts.itertuples()
    ]
    caption = (
        f"{_CAPTIONS[number]}, bold under 5%, for M tasks and n examples. A seed agrees if it "
        "reaches the published conclusion. The difference is method minus versus, in points of "
        "test error, averaged over seeds."
    )
    table = tables.p_value_table(counts, p_names, caption)
    frame = table.frame.assign(agrees=agrees, difference=counts["mean_difference"])
    return replace(table, frame=frame, formats={**table.formats, "difference": RATE.difference})


def _errors(outcomes: Mapping[int, Assessment]) -> ReportTable:
    scores = pd.concat(one.evidence.scores.assign(seed=seed) for seed, one in outcomes.items())
    means = scores.pivot_table("error", ["train_size", "combination_size", "seed"], "method")
    methods = tables.in_order(means.columns)
    frame = means[methods].rename_axis(["n", "M", "seed"]).reset_index()
    return ReportTable(frame, "Mean test error.", dict.fromkeys(methods, ".2%"))


def count_cells(cells: pd.DataFrame) -> pd.DataFrame:
    """From every seed's cells, one row for each cell, with a column of p-values for each seed."""
    significant = cells["p_value"] < ALPHA
    counts = (
        cells.assign(
            compared=cells["agreement"] != "",
            agrees=cells["agreement"] == AGREES,
            lower=significant & (cells["mean_difference"] < 0),
            higher=significant & (cells["mean_difference"] > 0),
        )
        .groupby(_CELL)
        .agg(
            published_p=("published_p", "first"),
            mean_difference=("mean_difference", "mean"),
            seeds=("seed", "size"),
            seeds_compared=("compared", "sum"),
            seeds_agreeing=("agrees", "sum"),
            seeds_lower=("lower", "sum"),
            seeds_higher=("higher", "sum"),
        )
    )
    p_values = cells.pivot(index=_CELL, columns="seed", values="p_value").add_prefix("p_")
    return tables.sorted_cells(counts.join(p_values).reset_index())


def count_claims(by_seed: pd.DataFrame) -> list[Claim]:
    return [
        summary.count_claim(rows, "seed", len(rows) // 2 + 1, "more than half")
        for _, rows in by_seed.groupby("claim", sort=False)
    ]
