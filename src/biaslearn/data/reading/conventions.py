"""How a table writes its numbers and dates, where one column alone does not show it."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field

import numpy as np

from biaslearn.data.reading.column import Column
from biaslearn.data.reading.column_types import infer_type
from biaslearn.data.reading.dialect import Dialect
from biaslearn.data.reading.spelling import name_key
from biaslearn.messages import shown

# The decimal mark of the spreadsheets that save with each delimiter.
_USUAL_MARK: dict[str | None, str] = {",": ".", ";": ","}
_CONTRADICTIONS = {
    "decimal": "column {} was read with the mark {!r}, but had {!r} in training (see --decimal)",
    "date_order": "column {} was read in the order {}, but had {} in training (see --date-order)",
    "unit": "column {} has the unit {!r}, but had {!r} in training; write it in the same way",
}


@dataclass(eq=False)
class Conventions:
    """The evidence of the other columns and of the training file, and a record of what was found.

    Attributes:
        columns: gives every column of the table.
        dialect, expected: this table's, and the training file's.
        note: takes a remark for the user.
    """

    columns: Callable[[], Iterable[Column]]
    dialect: Dialect
    expected: Dialect
    note: Callable[[str], None]
    _proofs: dict[str, str | None] = field(default_factory=dict)

    def record(self, name: str, **found: str) -> None:
        self.dialect.columns.setdefault(name, {}).update(found)

    def contradictions(self) -> list[str]:
        messages = []
        for name, found in self.dialect.columns.items():
            for key, value in found.items():
                trained = self._trained(name, key)
                # A currency sign may well be left off; a per cent sign changes the number.
                if trained not in (None, value) and (value or "%" in trained):
                    messages.append(_CONTRADICTIONS[key].format(shown(name), value, trained))
        return messages

    def decimal_mark(self, column: Column, ambiguous: np.ndarray) -> str | None:
        """For a column whose only marked values are like 1.234 or 1,234; None if nothing tells."""
        if column.options.decimal:
            return column.options.decimal
        proven, delimiter = self._proven("decimal"), self.dialect.delimiter
        trained = self._inherited(column.name, "decimal")
        is_resaved = delimiter != self.expected.delimiter and delimiter in _USUAL_MARK
        if trained and not (is_resaved and trained != _USUAL_MARK[delimiter]):
            return trained
        cells = column.as_quantities
        has_comma = "," in cells.first(ambiguous)
        usually_has_points = delimiter in (",", " ", None)
        if proven:
            # Where the point is the rule, decimal commas in other columns are too weak a sign.
            return None if proven == "," and usually_has_points and not has_comma else proven
        # Whatever wrote 1,250 as a fraction would have written 950 as 950,000.
        is_grouped = cells.matching(r".*0\D*")[ambiguous].any() and (
            cells.matching(r"\D*[1-9]\d\d\D*").any()
        )
        if not has_comma:
            return "." if usually_has_points and not is_grouped else None
        is_money = cells.matching(r"[-(]?[$£¥₹].*")[ambiguous].all()
        return "." if delimiter != ";" and (is_money or (is_grouped and delimiter == ",")) else None

    def date_order(self, name: str) -> str | None:
        return self._inherited(name, "date_order") or self._proven("date_order")

    def _trained(self, name: str, key: str) -> str | None:
        columns = self.expected.columns
        alike = (found for other, found in columns.items() if name_key(other) == name_key(name))
        return (columns.get(name) or next(alike, {})).get(key, getattr(self.expected, key, None))

    def _inherited(self, name: str, key: str) -> str | None:
        """What training found for this column, unless this file proves to be written otherwise."""
        usual = getattr(self.expected, key)
        return self._trained(name, key) if not usual or self._proven(key) in (None, usual) else None

    def _proven(self, key: str) -> str | None:
        """The "decimal" or "date_order" on which the columns of text agree."""
        if key not in self._proofs:
            prove = _proven_marks if key == "decimal" else _orders_that_fit
            found = prove(column for column in self.columns() if not column.stores)
            self._proofs[key] = found.pop() if len(found) == 1 else None
        return self._proofs[key]


def _proven_marks(columns: Iterable[Column]) -> set[str]:
    marks = set()
    for column in columns:
        if column.plain is not None:
            marks.add(".")
        elif infer_type(column) == "numeric":
            marks |= {mark for mark in ".," if column.readings.proving(mark).any()}
    return marks


def _orders_that_fit(columns: Iterable[Column]) -> set[str]:
    orders = {"dmy", "mdy", "ymd"}
    for column in columns:
        if infer_type(column) == "date" and column.depends_on_order.any():
            orders &= set(column.possible_orders) or orders
    return orders
