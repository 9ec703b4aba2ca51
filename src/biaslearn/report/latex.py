"""A table as LaTeX: a fragment for `\\input`, or a whole document."""

import itertools
import math
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from biaslearn.files import write_text
from biaslearn.report import escape
from biaslearn.report.tables import CellText, ReportTable

FOLDER = "latex"
# A column with longer texts than this is wrapped, at about that many characters.
_WRAP_AT, _WRAPPED_COLUMN = 44, "p{20em}"
# A tabular cannot break across pages, so a longer table is cut into several.
_LINES_ON_A_PAGE = 38
# These take effect only in a paper that does not load booktabs or graphicx.
_STAND_INS = (
    r"\providecommand{\toprule}{\hline}\providecommand{\midrule}{\hline}%",
    r"\providecommand{\bottomrule}{\hline}\providecommand{\resizebox}[3]{#3}%",
    r"\ifdefined\cmidrule\else\def\cmidrule(#1){\cline}\fi",
)
_SHRUNK_TO_FIT = r"\noindent\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%"


def fragment(table: ReportTable) -> str:
    """The table with no preamble and no float. Its caption stands above it as a comment."""
    comment = [f"% {escape.latex(table.caption)}"] if table.caption else []
    body = table.body()
    columns = _columns(table, body)
    tabulars = (line for rows in _pages(body) for line in _tabular(table, columns, rows))
    return "\n".join([*comment, r"\begingroup", *_STAND_INS, *tabulars, r"\endgroup", ""])


def document(table: ReportTable) -> str:
    """A whole document for pdflatex, on one page: A4 landscape, or taller if need be."""
    body = table.body()
    height = max(210, 100 + 5 * sum(map(_n_lines, body)))
    return "\n".join(
        [
            r"\documentclass{article}",
            rf"\usepackage[paperwidth=297mm,paperheight={height}mm,margin=2cm]{{geometry}}",
            r"\usepackage{booktabs,graphicx}",
            r"\pagestyle{empty}",
            r"\begin{document}",
            r"\noindent " + escape.latex(table.caption),
            r"\begin{center}",
            *_tabular(table, _columns(table, body), body),
            r"\end{center}",
            r"\end{document}",
            "",
        ]
    )


def write_document(path: Path, table: ReportTable) -> None:
    write_text(path, document(table))


def write_fragments(out: Path, tables: Mapping[str, ReportTable]) -> None:
    """Write each table as latex/NAME.tex."""
    for name, table in tables.items():
        write_text(out / FOLDER / f"{name}.tex", fragment(table))


def _pages(body: Sequence[list[CellText]]) -> list[list[list[CellText]]]:
    pages: list[list[list[CellText]]] = [[]]
    used = 0
    for row in body:
        if pages[-1] and used + _n_lines(row) > _LINES_ON_A_PAGE:
            pages.append([])
            used = 0
        pages[-1].append(row)
        used += _n_lines(row)
    return pages


def _n_lines(row: list[CellText]) -> int:
    return max([1, *(math.ceil(len(cell.text) / _WRAP_AT) for cell in row)])


def _tabular(table: ReportTable, columns: str, rows: Sequence[list[CellText]]) -> Iterator[str]:
    *groups, names = table.header()
    yield from (_SHRUNK_TO_FIT, rf"\begin{{tabular}}{{{columns}}}", r"\toprule")
    for group in groups:
        yield from _group_headings(group)
    yield from (_row(names), r"\midrule", *map(_row, rows), r"\bottomrule", r"\end{tabular}}\par")


def _columns(table: ReportTable, body: Sequence[list[CellText]]) -> str:
    """Each column's alignment, as tabular's argument."""
    found = []
    for index, is_numeric in enumerate(table.numeric()):
        is_long = any(len(row[index].text) > _WRAP_AT for row in body)
        found.append(_WRAPPED_COLUMN if is_long else "r" if is_numeric else "l")
    return "".join(found) or "l"


def _group_headings(row: list[CellText]) -> Iterator[str]:
    spans = (rf"\multicolumn{{{cell.span}}}{{c}}{{{escape.latex(cell.text)}}}" for cell in row)
    yield " & ".join(spans) + r" \\"
    for cell, end in zip(row, itertools.accumulate(cell.span for cell in row), strict=True):
        if cell.text:
            yield rf"\cmidrule(lr){{{end - cell.span + 1}-{end}}}"


def _row(row: list[CellText]) -> str:
    # The empty group keeps a leading "(" from being read as an option of the rule above.
    return "{}" + " & ".join(cell.marked(escape.latex, r"\textbf{", "}") for cell in row) + r" \\"
