"""The study's report: first its verdicts, then the evidence."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import pandas as pd

from biaslearn.report.comparisons import anova_tables, latex_tables
from biaslearn.report.page import Page
from biaslearn.report.tables import ReportTable, format_p
from biaslearn.stats.comparisons import analyse
from biaslearn.stats.result import ALPHA
from biaslearn.studies.common.claims import show_claims, tally
from biaslearn.studies.common.report import StudyReport
from biaslearn.studies.paper.claims.assessment import Assessment, assess
from biaslearn.studies.paper.claims.cells import AGREES, DIFFERS, REVERSED
from biaslearn.studies.paper.claims.scope import is_about_paper
from biaslearn.studies.paper.report import figures, tables
from biaslearn.studies.paper.report.findings import describe_tasks, findings, show_findings
from biaslearn.studies.paper.report.stored import read_diagnostics, read_scores
from biaslearn.studies.paper.report.training_sections import (
    show_architectures,
    show_settings,
    show_training,
)
from biaslearn.studies.paper.report.units import ErrorUnit, unit_of


def write_page(config: Mapping[str, Any], folder: Path, out: Path) -> None:
    scores = read_scores(folder / "scores.csv", config)
    diagnostics = read_diagnostics(folder / "diagnostics.csv", config)
    outcome = assess(config, scores, diagnostics, about_paper=is_about_paper(config))
    build_page(outcome).save(folder, out)


def build_page(outcome: Assessment) -> StudyReport:
    unit = unit_of(outcome.evidence.config)
    page = _beside_the_paper(outcome) if outcome.about_paper else _own_findings(outcome, unit)
    _show_errors(page, outcome, unit)
    _show_differences(page, outcome, unit)
    show_architectures(page, outcome.evidence)
    show_settings(page, outcome.evidence)
    show_training(page, outcome.evidence)
    _show_sensitivity(page, outcome)
    _show_anova(page, outcome)
    if not outcome.cells.empty:
        for name, table in latex_tables(outcome.comparisons).items():
            page.export(name, table)
    return page


def _own_findings(outcome: Assessment, unit: ErrorUnit) -> StudyReport:
    config = outcome.evidence.config
    subtitle = f"{describe_tasks(config)}. Seed {config['seed']}."
    page = StudyReport(f"Study “{config['name']}”", findings(outcome.cells, unit), subtitle)
    page.section("Findings")
    show_findings(page, page.claims, config["baseline"])
    page.subsection("The two tables")
    _show_tables(page, outcome)
    return page


def _beside_the_paper(outcome: Assessment) -> StudyReport:
    config = outcome.evidence.config
    page = StudyReport(
        f"Study “{config['name']}”"
        if outcome.departures
        else "Replicating Ghosn and Bengio (2000)",
        outcome.claims,
        f"{describe_tasks(config)} and seed {config['seed']}, beside “Bias Learning, Knowledge "
        "Sharing”.",
    )
    if outcome.departures:
        page.callout(
            "This is not a replication: its verdicts hold for this study alone. How it departs "
            f"from the paper's design: {'; '.join(outcome.departures)}.",
            "warning",
        )
    page.section("Beside the paper" if outcome.departures else "What replicated")
    page.callout(f"{_cell_tally(outcome.cells)} Of the paper's claims: {tally(outcome.claims)}.")
    page.bullets(_gains(outcome.cells))
    page.subsection("The claims")
    show_claims(page, outcome.claims)
    page.subsection("The two tables")
    page.paragraph(
        "The authors' functions, data and architectures are unknown, so conclusions are compared, "
        "not digits. The paper calls affine_manifold the new method, and shared_layers internal "
        "representations."
    )
    _show_tables(page, outcome)
    unlike = outcome.cells[outcome.cells["agreement"].isin([DIFFERS, REVERSED])]
    if not unlike.empty:
        table = tables.details(unlike, unit_of(config))
        page.table(table, name="differing_cells", folded="The cells that differ from the paper")
    return page


def _show_tables(page: Page, outcome: Assessment) -> None:
    for number in (1, 2):
        table = tables.layout(outcome.cells, number, outcome.evidence.config)
        if (outcome.cells["table"] == number).any():
            page.table(table, name=f"table{number}")
        else:
            page.export(f"table{number}", table)


def _cell_tally(cells: pd.DataFrame) -> str:
    compared = cells[cells["agreement"] != ""]
    if compared.empty:
        return "No cell can be compared with Tables 1 and 2."
    differs, significant = compared["agreement"] == DIFFERS, compared["p_value"] < ALPHA
    kinds = {
        "significant only here": differs & significant,
        "significant only in the paper": differs & ~significant,
        "significant for the opposite method": compared["agreement"] == REVERSED,
    }
    rest = ", ".join(f"{rows.sum()} {kind}" for kind, rows in kinds.items() if rows.any())
    return (
        f"{(compared['agreement'] == AGREES).sum()} of {len(compared)} cells of Tables 1 and 2 "
        f"reach the published conclusion at 5%{f' ({rest})' if rest else ''}."
    )


def _gains(cells: pd.DataFrame) -> Iterator[str]:
    """For each training size, which methods beat the baseline."""
    tested = tables.sorted_cells(cells[cells["table"] == 1].dropna(subset="p_value"))
    for (size, baseline), rows in tested.groupby(["train_size", "versus"]):
        winners = [
            f"{method} (combinations of {' and '.join(map(str, wins['combination_size']))})"
            for method, wins in rows[rows["p_value"] < ALPHA].groupby("method", sort=False)
        ]
        yield f"Better than {baseline} at 5% with {size} examples: {', '.join(winners) or 'none'}."


def _show_errors(page: Page, outcome: Assessment, unit: ErrorUnit) -> None:
    page.section("Error by training size")
    methods = tables.in_order(outcome.designs[0].errors)
    means = pd.DataFrame(
        {**design.split, "method": method, "error": result.mean_difference}
        | {"ci_low": result.ci_low, "ci_high": result.ci_high}
        for design in outcome.designs
        for method in methods
        for result in [analyse(design, method).comparison]
    )
    groups = list(means.groupby("combination_size"))
    page.figure(
        [figures.error_by_size(rows, methods, f"Combinations of {m}", unit) for m, rows in groups],
        [f"Each method's test error by training size, in combinations of {m}" for m, _ in groups],
        f"Mean test {unit.measure} with 95% intervals over data sets and combinations, cut to the "
        "possible values. They include how hard the tasks are, so judge methods by their paired "
        "difference.",
        names=[f"error_in_combinations_of_{m}" for m, _ in groups],
    )
    low, high = (means[end].clip(0, unit.largest).map(unit.error) for end in ("ci_low", "ci_high"))
    intervals = (" [" + low + ", " + high + "]").where(means["ci_low"].notna(), "")
    means["text"] = means["error"].map(unit.error) + intervals
    frame = means.pivot(index=["combination_size", "train_size"], columns="method", values="text")
    frame = frame[methods].rename_axis(["M", "n"]).reset_index(allow_duplicates=True)
    caption = f"Mean test {unit.measure} and its 95% interval, for M tasks and n examples."
    page.table(ReportTable(frame, caption), name="errors")


def _show_differences(page: Page, outcome: Assessment, unit: ErrorUnit) -> None:
    if outcome.cells.empty:
        return
    page.section("Paired differences")
    drawn, alts = [], []
    for size, cells in outcome.cells.groupby("train_size"):
        designs = [design for design in outcome.designs if design.split["train_size"] == size]
        drawn.append(figures.paired_differences(cells, designs, f"{size} examples", unit))
        alts.append(f"The difference in test error for each pair of methods at {size} examples")
    page.figure(
        drawn,
        alts,
        "Left of zero, the first method is better. Marks are means with 95% intervals; each faint "
        "tick is one combination on one data set. The scales differ.",
        names=[f"differences_at_{size}" for size in sorted(set(outcome.cells["train_size"]))],
    )
    for number, cells in outcome.cells.groupby("table"):
        page.table(
            tables.details(cells, unit),
            name=f"table{number}_details",
            folded=f"Table {number} with intervals and Holm p-values",
        )


def _show_sensitivity(page: Page, outcome: Assessment) -> None:
    cells = outcome.cells
    if cells["p_value"].isna().all():
        return
    page.section("Other tests")
    page.paragraph(
        ("The paper does not give its model. " if outcome.about_paper else "")
        + "Our test takes data sets and combinations as random. The quasi-F is another test of "
        "that model. The fixed-effects test speaks only of these very data sets and tasks, and so "
        "finds more."
    )
    rows = []
    for column, name in tables.TESTS.items():
        tested = cells.dropna(subset=column)
        compared = tested.dropna(subset="published_p")
        same = (compared[column] < ALPHA) == (compared["published_p"] < ALPHA)
        significant = f"{(tested[column] < ALPHA).sum()} of {len(tested)}"
        rows.append((name, significant, f"{same.sum()} of {len(compared)}"))
    counts = pd.DataFrame(rows, columns=["test", "under 5%", "on the published side of 5%"])
    page.table(counts if outcome.about_paper else counts.iloc[:, :2], name="other_tests")
    page.table(
        tables.sensitivity(cells), name="other_tests_by_cell", folded="Every cell under each test"
    )


def _show_anova(page: Page, outcome: Assessment) -> None:
    by_size: dict[str, list[pd.DataFrame]] = {}
    for key, table in anova_tables(outcome.comparisons):
        table.insert(0, "difference", [f"{key['method']} − {key['versus']}", "", ""])
        title = f"{key['train_size']} examples, combinations of {key['combination_size']}"
        by_size.setdefault(title, []).append(table)
    if not by_size:
        return
    page.section("ANOVA tables")
    page.paragraph(
        "From statsmodels, on the differences in error as scores.csv has it. F and PR(>F) ask "
        "whether a difference varies between data sets or combinations; they do not test its mean."
    )
    for title, parts in by_size.items():
        frame = pd.concat(parts, ignore_index=True)
        page.table(
            ReportTable(frame, formats={"PR(>F)": format_p}), name=f"anova {title}", folded=title
        )
