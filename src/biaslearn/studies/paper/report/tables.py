"""The cells as tables to read: in the paper's layout, and in full."""

from collections.abc import Iterable, Mapping
from typing import Any

import pandas as pd

from biaslearn.report.tables import ReportTable, format_p
from biaslearn.stats.result import ALPHA
from biaslearn.studies.paper import published
from biaslearn.studies.paper.claims.cells import DIFFERS, REVERSED
from biaslearn.studies.paper.report.units import ErrorUnit, unit_of

PAIR_HEADINGS = {"method": "method", "versus": "versus", "combination_size": "M", "train_size": "n"}
TESTS = {"p_value": "random effects", "p_quasi_f": "quasi-F", "p_fixed": "fixed effects"}

_CAPTIONS = {
    1: "Table 1. One-sided p-values that a method has lower test {measure} than {baseline}. Bold: "
    "it beats {baseline} at 5%, and no other method beats it in Table 2.",
    2: "Table 2. Two-sided p-values that two methods differ in test {measure}.",
}
_AXES = " M is the number of tasks in a combination, and n the training size."
REDUCED = "This study is not the paper's full design, so it is not a replication."
_MARKS = " †: not the published conclusion at 5%."
# Beyond this many columns of p-values the paper's layout no longer fits a page.
_MAX_COLUMNS = 12


def in_order(methods: Iterable[str]) -> list[str]:
    """The paper's methods in its order, then any others."""
    names = set(methods)
    return [name for name in published.METHODS if name in names] + sorted(
        names - set(published.METHODS)
    )


def pairs_of(cells: pd.DataFrame) -> list[tuple[str, str]]:
    """The pairs compared: those against the baseline first, and the paper's in its order."""
    rank = {pair: position for position, pair in enumerate(published.PAIRS)}
    table = dict(
        zip(zip(cells["method"], cells["versus"], strict=True), cells["table"], strict=True)
    )
    return sorted(table, key=lambda pair: (table[pair], rank.get(pair, len(rank)), pair))


def sorted_cells(cells: pd.DataFrame) -> pd.DataFrame:
    rank = {pair: position for position, pair in enumerate(pairs_of(cells))}
    position = [rank[pair] for pair in zip(cells["method"], cells["versus"], strict=True)]
    ordered = cells.assign(pair=position).sort_values(["pair", "combination_size", "train_size"])
    return ordered.drop(columns="pair")


def layout(
    cells: pd.DataFrame, number: int, config: Mapping[str, Any], caveat: str = ""
) -> ReportTable:
    """Table 1 or 2 as the paper prints it, with any published p-value under each of ours."""
    cells = sorted_cells(cells[cells["table"] == number])
    caption = _CAPTIONS[number].format(baseline=config["baseline"], measure=unit_of(config).measure)
    if cells.empty:
        return ReportTable(
            pd.DataFrame({"This study has too few methods for this table.": []}), caption
        )
    turned = len(pairs_of(cells)) * cells["train_size"].nunique() > _MAX_COLUMNS
    stub = [("", "methods" if turned else "M"), ("", "")]
    has_published = cells["published_p"].notna().any()
    texts: dict[Any, dict[Any, str]] = {}
    bold: dict[Any, dict[Any, bool]] = {}
    for cell in cells.itertuples():
        pair = cell.method if number == 1 else f"{cell.method} vs {cell.versus}"
        row, group = (
            (pair, f"M = {cell.combination_size}") if turned else (cell.combination_size, pair)
        )
        column = (group, f"n = {cell.train_size}")
        mark = "† " if cell.agreement in (DIFFERS, REVERSED) else ""
        entries = {"measured": (mark + format_p(cell.p_value), cell.bold)}
        if pd.notna(cell.published_p):
            entries["published"] = (format_p(cell.published_p), cell.published_bold)
        for source, (text, best) in entries.items():
            labels = {stub[0]: str(row) if source == "measured" else ""}
            labels |= {stub[1]: source} if has_published else {}
            texts.setdefault((row, source), labels)[column] = text
            bold.setdefault((row, source), {})[column] = best
    rows = list(dict.fromkeys(row for row, _ in texts))
    order = sorted(texts, key=lambda key: (rows.index(key[0]), key[1]))
    caption += _AXES + (_MARKS if has_published else "")
    return ReportTable(
        _frame([texts[key] for key in order]),
        f"{caption} {caveat}".strip(),
        bold=_frame([bold[key] for key in order]),
    )


def details(cells: pd.DataFrame, unit: ErrorUnit) -> ReportTable:
    """What stands behind each p-value."""
    cells = sorted_cells(cells)
    intervals = [
        "" if pd.isna(low) else f"[{unit.difference(low)}, {unit.difference(high)}]"
        for low, high in zip(cells["ci_low"], cells["ci_high"], strict=True)
    ]
    cells = cells.assign(interval=intervals, p_published=cells["published_p"])
    headings = PAIR_HEADINGS | {"mean_difference": "difference", "interval": "95% interval"}
    headings |= {"df": "df", "p_value": "p", "p_holm": "Holm p", "p_published": "published p"}
    headings |= {"agreement": "agreement", "note": "note"}
    filled = {name: heading for name, heading in headings.items() if _has_values(cells[name])}
    caption = f"Differences are method minus versus, in {unit.differences_in}."
    return ReportTable.of_columns(cells, filled, caption, mean_difference=unit.difference, df=".1f")


def _has_values(column: pd.Series) -> bool:
    return bool(column.dropna().ne("").any())


def sensitivity(cells: pd.DataFrame) -> ReportTable:
    headings = TESTS | ({"published_p": "published"} if _has_values(cells["published_p"]) else {})
    return p_value_table(sorted_cells(cells), headings, "P-values, bold under 5%.")


def p_value_table(cells: pd.DataFrame, headings: dict[str, str], caption: str) -> ReportTable:
    """Each cell's pair and sizes, and these columns of p-values, bold where significant."""
    p_values = cells[list(headings)].rename(columns=headings)
    frame = cells[list(PAIR_HEADINGS)].rename(columns=PAIR_HEADINGS).join(p_values)
    return ReportTable(frame, caption, dict.fromkeys(p_values, format_p), bold=p_values < ALPHA)


def _frame(rows: list[dict[Any, Any]]) -> pd.DataFrame:
    frame = pd.DataFrame(rows)
    return frame.set_axis(pd.MultiIndex.from_tuples(frame.columns), axis="columns")
