"""The replication's tables, claims and page, from its stored scores and diagnostics."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

import pandas as pd

from biaslearn.pipeline.kinds import Config
from biaslearn.report.latex import write_document
from biaslearn.report.tables import ReportTable, write_csv, write_markdown
from biaslearn.studies.common.claims import claims_frame, tally
from biaslearn.studies.common.report import StudyReport
from biaslearn.studies.paper.claims.assessment import Assessment, assess
from biaslearn.studies.paper.claims.cells import AGREES
from biaslearn.studies.paper.report import tables
from biaslearn.studies.paper.report.stored import read_diagnostics, read_scores
from biaslearn.studies.paper.report.units import RATE
from biaslearn.studies.paper.variants.replication.counts import (
    count_cells,
    count_claims,
    over_seeds,
)
from biaslearn.studies.paper.variants.replication.plan import designs_of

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
    outcomes = {
        seed: assess(
            design,
            read_scores(folder / "scores.csv", design, seed=str(seed)),
            read_diagnostics(folder / "diagnostics.csv", design, seed=str(seed)),
        )
        for seed, design in studies.items()
    }
    cells = over_seeds({seed: outcome.cells for seed, outcome in outcomes.items()})
    by_seed = over_seeds({seed: claims_frame(o.claims) for seed, o in outcomes.items()})
    counts, claims = count_cells(cells), count_claims(outcomes)
    # Each file is read on its own too, so each carries the statement.
    caveat = _CHOSEN_TO_MATCH if config["chosen_to_match"] else ""
    if caveat:
        claims = [replace(claim, measured=f"{claim.measured} [{caveat}]") for claim in claims]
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
    if departures := next(iter(outcomes.values())).departures:
        page.callout(f"This is not the paper's design: {'; '.join(departures)}.", "warning")
    page.callout(f"{_summary(counts, cells)} Of the paper's claims: {tally(claims)}.")
    page.claims_section("The claims")
    measured = by_seed.sort_values("claim", key=lambda c: c.factorize()[0], kind="stable")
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


def _summary(counts: pd.DataFrame, cells: pd.DataFrame) -> str:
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
    scores = over_seeds({seed: outcome.evidence.scores for seed, outcome in outcomes.items()})
    means = scores.pivot_table("error", ["train_size", "combination_size", "seed"], "method")
    methods = tables.in_order(means.columns)
    frame = means[methods].rename_axis(["n", "M", "seed"]).reset_index()
    return ReportTable(frame, "Mean test error.", dict.fromkeys(methods, ".2%"))
