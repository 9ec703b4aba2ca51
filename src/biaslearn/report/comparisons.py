"""Writing and showing the results of the crossed analysis of variance."""

import hashlib
import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from biaslearn.report.latex import write_fragments
from biaslearn.report.tables import ReportTable, write_csv

if TYPE_CHECKING:
    from biaslearn.stats.comparisons import Comparisons


def write_comparisons(out: Path, comparisons: "Comparisons") -> None:
    """Write all that `biaslearn anova` gives: the CSV files, and the same tables for LaTeX."""
    write_anova_files(out, comparisons)
    write_fragments(out, latex_tables(comparisons))


def write_anova_files(out: Path, comparisons: "Comparisons") -> None:
    """Write comparisons.csv, and each comparison's statsmodels table under anova/."""
    (out / "anova").mkdir(parents=True, exist_ok=True)
    for coordinates, table in anova_tables(comparisons):
        write_csv(out / "anova" / _file_name(coordinates), table.assign(**coordinates))
    write_csv(out / "comparisons.csv", comparisons.frame)


def latex_tables(comparisons: "Comparisons") -> dict[str, ReportTable]:
    """The comparisons, and all of their ANOVA tables as one."""
    headings = {name: name.replace("_", " ") for name in (*comparisons.names, "alternative")}
    headings |= {"mean_difference": "difference", "ci_low": "from", "ci_high": "to"}
    headings |= {"p_value": "p", "p_holm": "Holm p"}
    caption = "Differences in error, method minus versus, with their 95% intervals."
    tables = {"comparisons": ReportTable.of_columns(comparisons.frame, headings, caption)}
    parts = [table.assign(**key)[[*key, *table]] for key, table in anova_tables(comparisons)]
    if parts:
        tables["anova"] = ReportTable.of_frame(pd.concat(parts, ignore_index=True))
    return tables


def anova_tables(comparisons: "Comparisons") -> Iterator[tuple[dict[str, Any], pd.DataFrame]]:
    """Each comparison that could be tested: what names it, and its table."""
    rows = comparisons.frame[list(comparisons.names)].to_dict("records")
    for coordinates, table in zip(rows, comparisons.tables, strict=True):
        if not table.empty:
            yield coordinates, table.reset_index().astype({"df": int})


def _file_name(coordinates: Mapping[str, Any]) -> str:
    parts = {name: _plain(str(value)) for name, value in coordinates.items()}
    pair = [parts.pop("method"), "vs", parts.pop("versus")]
    return ".".join([*pair, *(f"{name}-{value}" for name, value in parts.items()), "csv"])


def _plain(text: str) -> str:
    """A part of a file name that differs for different texts, even where case is ignored."""
    plain = re.sub(r"[^a-z0-9_]+", "_", text.lower())[:36]
    return plain if plain == text else f"{plain}-{hashlib.sha256(text.encode()).hexdigest()[:8]}"
