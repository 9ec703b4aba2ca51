"""Numbers as people write them: either decimal mark, grouped thousands, currency, per cent."""

import contextlib
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from biaslearn.data.reading.cells import Cells, matching
from biaslearn.messages import shown

_SPACE = "[ \u00a0\u202f\u2009]"
_CURRENCY = "[$€£¥₹]"
_OTHER_MARK = {".": ",", ",": "."}
_FULL_WIDTH = [(chr(ord(plain) + 0xFEE0), plain) for plain in "0123456789.,+-%"]
_REWRITES = (
    ("[−–]", "-"),
    ('^\'|^="|"$', ""),  # How spreadsheets mark a number that is stored as text.
    (f"^([-+(]?){_CURRENCY}{_SPACE}?", r"\1"),
    (f"{_SPACE}?(?:{_CURRENCY}|%)(\\)?)$", r"\1"),
    (r"^\((.*)\)$", r"-\1"),
    (r"^([0-9.,]+)-$", r"-\1"),
    (f"{_SPACE}|['’]", "_"),
)


def _pattern(mark: str) -> str:
    group = f"[{_OTHER_MARK[mark]}_]"
    whole = rf"\d+|[1-9]\d{{0,2}}(?:{group}\d{{3}})+|[1-9]\d?(?:{group}\d\d)+{group}\d{{3}}"
    return rf"[-+]?(?:(?:{whole})(?:[{mark}]\d*)?|[{mark}]\d+)(?:e[-+]?\d+)?|[-+]?inf(?:inity)?"


@dataclass(frozen=True)
class Readings:
    """Each value as a number under each decimal mark; NaN where it is none under that mark."""

    by_mark: dict[str, np.ndarray]

    @classmethod
    def of(cls, values: pa.Array) -> "Readings":
        with contextlib.suppress(pa.ArrowInvalid):
            return cls._of_plain(values)
        if not matching(values, "[-+]?[0-9.,e]+").all():
            wide = _FULL_WIDTH if matching(values, ".*[０-９].*").any() else ()
            for pattern, replacement in (*wide, *_REWRITES):
                values = pc.replace_substring_regex(values, pattern, replacement)
        by_mark = {}
        for mark, other in _OTHER_MARK.items():
            fits = matching(values, _pattern(mark))
            plain = values.filter(fits)
            for old, new in ((other, ""), ("_", ""), (mark, ".")):
                plain = pc.replace_substring(plain, old, new)
            by_mark[mark] = np.full(len(values), np.nan)
            by_mark[mark][fits] = np.asarray(plain.cast(pa.float64()))
        return cls(by_mark)

    @classmethod
    def _of_plain(cls, values: pa.Array) -> "Readings":
        """The usual case, at a fraction of the cost: every value is as a program would write it."""
        point = np.asarray(values.cast(pa.float64()))
        comma = np.where(np.asarray(pc.match_substring(values, ".")), np.nan, point)
        if np.isnan(comma).any():
            grouped = matching(values, r"[-+]?[1-9]\d{0,2}\.\d{3}")
            comma[grouped] = np.round(point[grouped] * 1000)
        return cls({".": point, ",": comma})

    @property
    def numeric(self) -> np.ndarray:
        return ~np.isnan(self.by_mark["."]) | ~np.isnan(self.by_mark[","])

    @property
    def ambiguous(self) -> np.ndarray:
        """Values such as 1,234."""
        point, comma = self.by_mark["."], self.by_mark[","]
        return ~np.isnan(point) & ~np.isnan(comma) & (point != comma)

    def proving(self, mark: str) -> np.ndarray:
        """Values that are numbers under this mark alone."""
        return ~np.isnan(self.by_mark[mark]) & np.isnan(self.by_mark[_OTHER_MARK[mark]])

    def equal_to(self, codes: list[float]) -> np.ndarray:
        """Values that spell one of `codes` beyond doubt: 99,000 may not be 99."""
        spelt = np.isin(self.by_mark["."], codes) | np.isin(self.by_mark[","], codes)
        return spelt & ~self.ambiguous


def parse_numbers(
    cells: Cells, readings: Readings, settle: Callable[[str], str | None], advice: str
) -> tuple[np.ndarray, str]:
    """A number for each row, and the decimal mark. `settle` gives it for a value like 1,234."""
    if not readings.numeric.all():
        cells.refuse(
            ~readings.numeric,
            "is not a number. Correct it, or pass "
            f"--missing={shown(cells.first(~readings.numeric))} if it means missing{advice}",
        )
    proofs = {mark: cells.counts[readings.proving(mark)].sum() for mark in ".,"}
    mark: str | None = max(proofs, key=proofs.__getitem__)
    if all(proofs.values()):
        cells.refuse(
            readings.proving("," if mark == "." else "."),
            f"does not have the decimal mark {mark!r} of the column's other numbers. "
            f"Correct it{advice}",
        )
    if not any(proofs.values()) and readings.ambiguous.any():
        mark = settle(cells.first(readings.ambiguous))
    if mark is None:
        cells.refuse(
            readings.ambiguous,
            "is ambiguous: its mark may be decimal or may group thousands. "
            "Name the decimal mark with --decimal . or --decimal ,",
        )
    numbers = readings.by_mark[mark]
    if (percent := cells.matching(r".*%\)?")).any():
        if (bare := ~percent & (numbers != 0)).any():
            rarer = min(percent, bare, key=lambda chosen: cells.counts[chosen].sum())
            cells.refuse(rarer, "is in a column where only some numbers have a % sign")
        numbers = numbers / 100
    return cells.spread(numbers, np.nan), mark
