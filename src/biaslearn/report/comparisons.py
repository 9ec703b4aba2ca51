"""Writing and showing the results of the crossed analysis of variance."""

import hashlib
import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from biaslearn.report.tables import write_csv

if TYPE_CHECKING:
    from biaslearn.stats.comparisons import Comparisons

_HEADER = b"source,df,sum_sq,mean_sq,F,PR(>F),"


def write_comparisons(out: Path, comparisons: "Comparisons") -> None:
    """Write comparisons.csv, and each comparison's statsmodels table under anova/."""
    folder = out / "anova"
    folder.mkdir(parents=True, exist_ok=True)
    written = set()
    for coordinates, table in anova_tables(comparisons):
        path = folder / _file_name(coordinates)
        write_csv(path, table.assign(**coordinates))
        written.add(path)
    # Tables of an earlier analysis would pass for part of this one. Other files are left alone.
    for path in set(folder.glob("*.vs.*.csv")) - written:
        if path.is_file() and path.read_bytes().startswith(_HEADER):
            path.unlink()
    write_csv(out / "comparisons.csv", comparisons.frame)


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
