"""One column's text, held as its distinct values so that each is parsed only once."""

from collections.abc import Callable, Collection
from dataclasses import dataclass, replace
from typing import NoReturn

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from biaslearn.errors import InputError
from biaslearn.messages import shown

MISSING = frozenset(
    {"", "na", "n/a", "n.a.", "<na>", "nan", "nat", "null", "?", "\\n"}
    # A spreadsheet's errors, which a workbook stores as such and a CSV file as text.
    | {"#n/a", "#div/0!", "#value!", "#ref!", "#name?", "#num!", "#null!", "#nv", "#wert!"}
)
# These can be true labels ("none", the minus strand), but never numbers or dates.
NO_QUANTITY = frozenset({"none", "nil", "missing", "-", "--", "–", "—", ".", "..", "-nan"})


@dataclass(frozen=True, eq=False)
class Cells:
    """Row i holds `values[codes[i]]`, or is missing where its code is -1."""

    name: str
    values: pa.Array
    codes: np.ndarray
    quote: Callable[[int], str]  # A row's place and cell, to begin a message with.

    @property
    def counts(self) -> np.ndarray:
        return np.bincount(self.codes[self.codes >= 0], minlength=len(self.values))

    def matching(self, pattern: str) -> np.ndarray:
        return matching(self.values, pattern)

    def among(self, words: Collection[str]) -> np.ndarray:
        """Which values are one of these lower-case words."""
        return np.asarray(pc.is_in(pc.utf8_lower(self.values), pa.array(words, self.values.type)))

    def without(self, missing: np.ndarray) -> "Cells":
        if not missing.any():
            return self
        renumbered = np.append(np.where(missing, -1, np.cumsum(~missing) - 1), -1)
        return replace(self, values=self.values.filter(~missing), codes=renumbered[self.codes])

    def spread(self, parsed: np.ndarray, blank: object) -> np.ndarray:
        """From a result for each value to one for each row."""
        return np.append(parsed, np.array([blank], parsed.dtype))[self.codes]

    def mostly(self, fits: np.ndarray) -> bool:
        """Whether the values that do not fit are strays, rather than a sign of another type."""
        if fits.all() or not fits.any():
            return bool(fits.any())
        by_rows = self.counts[fits].sum() >= self.counts[~fits].sum()
        return bool(by_rows or fits.sum() >= 3 * (~fits).sum())

    def first(self, chosen: np.ndarray) -> str:
        return self.values[int(chosen.argmax())].as_py()

    def refuse(self, faulty: np.ndarray, cause: str) -> NoReturn:
        rows = np.flatnonzero(self.spread(faulty, False))
        others = f" (the first of {len(rows):,} such cells)" if len(rows) > 1 else ""
        raise InputError(f"{self.quote(rows[0])}{others} {cause}")

    def require(self, fits: np.ndarray, what: str, may_be_labels: bool = True) -> None:
        if not fits.all():
            advice = f"Correct it, or pass --missing={shown(self.first(~fits))} if it means missing"
            if may_be_labels:
                advice += f", or --categorical {shown(self.name)} if the column holds labels"
            self.refuse(~fits, f"is not {what}. {advice}")


def matching(values: pa.Array, pattern: str) -> np.ndarray:
    return np.asarray(pc.match_substring_regex(values, f"^(?:{pattern})$", ignore_case=True))
