"""A study's tables, claims and page, from its stored scores and diagnostics."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from biaslearn.files import write_text
from biaslearn.report.comparisons import write_comparisons
from biaslearn.report.tables import write_csv, write_latex
from biaslearn.studies.common.claims import write_claims
from biaslearn.studies.common.provenance import show_provenance
from biaslearn.studies.paper.claims.outcome import assess
from biaslearn.studies.paper.report import tables
from biaslearn.studies.paper.report.page import build_page
from biaslearn.studies.paper.report.stored import read_diagnostics, read_scores

_REDUCED = "This study is not the paper's full design, so it is not a replication."


def write_report(config: Mapping[str, Any], folder: Path, out: Path) -> None:
    """Write table1 and table2, comparisons.csv, anova/, claims.csv and report.html into `out`."""
    scores = read_scores(folder / "scores.csv", config)
    outcome = assess(config, scores, read_diagnostics(folder / "diagnostics.csv", config))
    page = build_page(outcome)
    show_provenance(page, folder)

    write_comparisons(out, outcome.comparisons)
    for number in (1, 2):
        cells = tables.sorted_cells(outcome.cells[outcome.cells["table"] == number])
        caveat = _REDUCED if outcome.departures else ""
        layout = tables.layout(cells, number, config["baseline"], caveat)
        details = "" if cells.empty else "\n" + tables.details(cells).markdown()
        unused = ["table"] if number == 1 else ["table", "bold", "published_bold"]
        write_csv(out / f"table{number}.csv", cells.drop(columns=unused))
        write_text(out / f"table{number}.md", layout.markdown() + details)
        write_latex(out / f"table{number}.tex", layout)
    write_claims(out / "claims.csv", outcome.claims)
    page.write(out / "report.html")
