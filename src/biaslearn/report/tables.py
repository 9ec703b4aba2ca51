"""One table, as it is shown on a page or written as CSV or Markdown."""

import csv
import itertools
import numbers
import re
from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

from biaslearn.files import write_text
from biaslearn.report import escape

# A format specification such as ".1%", or a function from a value to its text.
Format = str | Callable[[Any], str]

_LOOKS_NUMERIC = re.compile(r"[\d\s.,%e()\[\]<+−–†-]*")


class CellText(NamedTuple):
    text: str
    bold: bool = False
    span: int = 1

    def marked(self, escaped: Callable[[str], str], before: str, after: str) -> str:
        """The escaped text, between these two marks if it is bold."""
        text = escaped(self.text)
        return before + text + after if self.bold and text else text


def format_p(p_value: float) -> str:
    if pd.isna(p_value):
        return "–"
    return "<0.0001" if p_value < 0.0001 else "1" if p_value == 1 else f"{p_value:.4f}"


def state_p(p_value: float) -> str:
    """Such as "p = 0.0312" or "p <0.0001"."""
    text = format_p(p_value)
    return f"p {text}" if text.startswith("<") else f"p = {text}"


@dataclass(frozen=True, eq=False)
class ReportTable:
    """A frame as it is to be shown, without its index. Columns may have several levels.

    Attributes:
        formats: by column; other real numbers get four significant digits, and missing ones none.
        bold: true where a cell is bold; a frame with the same index and some of the columns.
    """

    frame: pd.DataFrame
    caption: str = ""
    formats: Mapping[Any, Format] = field(default_factory=dict)
    bold: pd.DataFrame | None = None

    @classmethod
    def of_columns(
        cls, frame: pd.DataFrame, headings: Mapping[str, str], caption: str = "", **formats: Format
    ) -> "ReportTable":
        """These columns of a frame, under these headings. One named `p_...` holds p-values."""
        known = {name: format_p for name in headings if name.startswith("p_")} | formats
        by_heading = {headings[name]: how for name, how in known.items() if name in headings}
        return cls(frame[list(headings)].rename(columns=headings), caption, by_heading)

    @classmethod
    def of_frame(cls, frame: pd.DataFrame, caption: str = "") -> "ReportTable":
        """A table of results as its CSV file has it, less any column that is empty."""
        filled = [name for name in frame if frame.empty or frame[name].dropna().ne("").any()]
        p_values = [name for name in filled if str(name).startswith(("p_", "PR("))]
        return cls(frame[filled], caption, dict.fromkeys(p_values, format_p))

    def header(self) -> list[list[CellText]]:
        """One row for each level of the columns, with equal neighbours merged above the last."""
        names = self._names()
        rows = [
            [
                CellText(prefix[-1], span=len(list(run)))
                for prefix, run in itertools.groupby(name[:depth] for name in names)
            ]
            for depth in range(1, self.frame.columns.nlevels)
        ]
        return [*rows, [CellText(name[-1]) for name in names]]

    def body(self) -> list[list[CellText]]:
        columns = []
        for name, values in self.frame.items():
            texts = [_text(value, self.formats.get(name)) for value in values]
            columns.append(list(map(CellText, texts, self._bold(name))))
        return [list(row) for row in zip(*columns, strict=True)]

    def numeric(self) -> list[bool]:
        """Which columns hold figures, and so are aligned to the right."""
        return [
            all(_LOOKS_NUMERIC.fullmatch(_text(value, None)) for value in values)
            for _, values in self.frame.items()
        ]

    def markdown(self) -> str:
        rows = [
            [escape.markdown(", ".join(filter(None, name))) for name in self._names()],
            ["---:" if right else "---" for right in self.numeric()],
            *([cell.marked(escape.markdown, "**", "**") for cell in row] for row in self.body()),
        ]
        lines = [escape.markdown(self.caption), ""] if self.caption else []
        return "\n".join([*lines, *(f"| {' | '.join(row)} |" for row in rows), ""])

    def _names(self) -> list[tuple[str, ...]]:
        nested = self.frame.columns.nlevels > 1
        return [tuple(map(str, name if nested else [name])) for name in self.frame.columns]

    def _bold(self, name: Hashable) -> list[bool]:
        if self.bold is None or name not in self.bold.columns:
            return [False] * len(self.frame)
        return self.bold[name].reindex(self.frame.index).eq(True).fillna(False).tolist()


def write_csv(path: Path, frame: pd.DataFrame) -> None:
    """Write a frame without its index: numbers in full, and no text that a spreadsheet runs."""
    safe = frame.rename(columns=_csv_value)
    for position, dtype in enumerate(frame.dtypes):
        if not pd.api.types.is_numeric_dtype(dtype):
            values = [_csv_value(value) for value in frame.iloc[:, position]]
            safe.isetitem(position, pd.Series(values, index=frame.index, dtype=object))
    text = safe.to_csv(index=False, lineterminator="\n")
    if "\r" in text:  # Readers end a row there, yet the csv module does not always quote it.
        text = safe.to_csv(index=False, lineterminator="\n", quoting=csv.QUOTE_NONNUMERIC)
    write_text(path, text)


def write_markdown(path: Path, table: ReportTable) -> None:
    write_text(path, table.markdown())


def _csv_value(value: Any) -> Any:
    return escape.csv_cell(value) if isinstance(value, str) else value


def _text(value: Any, how: Format | None) -> str:
    if isinstance(value, str) and not callable(how):
        return value
    if pd.api.types.is_scalar(value) and pd.isna(value):
        return ""
    if how is not None:
        return how(value) if callable(how) else format(value, how)
    if pd.api.types.is_bool(value):
        return "yes" if value else "no"
    if isinstance(value, numbers.Real) and not isinstance(value, numbers.Integral):
        return f"{value:.0f}" if 1e4 <= abs(float(value)) < 1e12 else f"{value:.4g}"
    return str(value)
