"""Which cells mean that there is no value."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache

import numpy as np
import pyarrow as pa

from biaslearn.data.reading.cells import Cells
from biaslearn.data.reading.numbers import Readings

MISSING = frozenset({"", "na", "n/a", "n.a.", "#n/a", "<na>", "nan", "nat", "null", "?", "\\n"})
# These can be true labels ("none", the minus strand), but never numbers or dates.
NO_QUANTITY = frozenset({"none", "nil", "missing", "-", "--", "–", "—", ".", "..", "-nan"})


@dataclass(frozen=True)
class OwnCodes:
    """The user's codes for one column, as words and, where they are numbers, as numbers."""

    words: frozenset[str]
    numbers: list[float]

    @classmethod
    def of(cls, entries: tuple[str, ...], column: str, header: Callable[[str], str]) -> "OwnCodes":
        """An entry is CODE or COL=CODE; A,B is two codes unless it is one number, as -200,0 is."""
        words, numbers = set(), []
        for entry in entries:
            name, _, code = entry.rpartition("=")
            if name and (named := header(name)):
                if named != column:
                    continue
            else:
                code = entry
            for word in [code] if _number(code) else [code, *code.split(",")]:
                words.add(word.strip().lower())
                numbers += _number(word)
        return cls(frozenset(words), numbers)

    def remove(self, cells: Cells) -> Cells:
        if self.words:
            cells = cells.without(cells.among(self.words))
        if self.numbers:
            cells = cells.without(Readings.of(cells.values).equal_to(self.numbers))
        return cells


@cache
def _number(word: str) -> list[float]:
    readings = Readings.of(pa.array([word.strip()]))
    point, comma = readings.by_mark["."], readings.by_mark[","]
    return np.where(np.isnan(point), comma, point)[readings.numeric].tolist()
