"""Tables 1 and 2 as CSV, Markdown and LaTeX, from the ANOVA's comparisons."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import pandas as pd

from biaslearn.files import write_text
from biaslearn.report.latex import write_document
from biaslearn.report.tables import write_csv
from biaslearn.studies.paper.claims.cells import paper_cells
from biaslearn.studies.paper.claims.scope import departures, is_about_paper
from biaslearn.studies.paper.report import tables
from biaslearn.studies.paper.report.stored import read_diagnostics
from biaslearn.studies.paper.report.units import unit_of

_TEXTS = ("method", "versus", "note")
_NUMBERS = ("mean_difference", "std_error", "p_value", "p_holm", "ci_low", "ci_high")
_PUBLISHED = ["published_p", "published_bold", "agreement"]


def write_tables(config: Mapping[str, Any], folder: Path, out: Path) -> None:
    """The comparisons are those in `out`, where a whole report is being rebuilt, or the study's."""
    path = (out if (out / "comparisons.csv").exists() else folder) / "comparisons.csv"
    # Python's `float` gives back the very number that was written, under any version of pandas.
    converters = dict.fromkeys(_TEXTS, str) | dict.fromkeys(_NUMBERS, lambda t: float(t or "nan"))
    # A method named NA, and an empty note, are text.
    missing = {name: [""] for name in ("df", "p_quasi_f", "p_fixed")}
    stored = pd.read_csv(path, converters=converters, keep_default_na=False, na_values=missing)
    about_paper = is_about_paper(config)
    every_cell = paper_cells(stored, about_paper=about_paper)
    diagnostics = read_diagnostics(folder / "diagnostics.csv", config)
    caveat = tables.REDUCED if about_paper and departures(config, diagnostics) else ""
    for number in (1, 2):
        cells = tables.sorted_cells(every_cell[every_cell["table"] == number])
        layout = tables.layout(cells, number, config, caveat)
        details = "" if cells.empty else "\n" + tables.details(cells, unit_of(config)).markdown()
        unused = ["table"] if number == 1 else ["table", "bold", "published_bold"]
        unused += [] if about_paper else _PUBLISHED
        write_csv(out / f"table{number}.csv", cells.drop(columns=unused))
        write_text(out / f"table{number}.md", layout.markdown() + details)
        write_document(out / f"table{number}.tex", layout)
