"""One column's text, held as its distinct values so that each is parsed only once."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NoReturn

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from biaslearn.errors import InputError
from biaslearn.messages import shown


@dataclass(frozen=True, eq=False)
class Cells:
    """Row i holds `values[codes[i]]`, or is missing where its code is -1."""

    name: str
    values: pa.Array
    codes: np.ndarray
    place: Callable[[int], str]

    @classmethod
    def of(cls, name: str, text: pa.Array, place: Callable[[int], str]) -> "Cells":
        trimmed = pc.utf8_trim(pc.utf8_trim_whitespace(text.fill_null("")), "\u200b")
        encoded = trimmed.dictionary_encode()
        return cls(name, encoded.dictionary, np.asarray(encoded.indices), place)

    @property
    def counts(self) -> np.ndarray:
        return np.bincount(self.codes[self.codes >= 0], minlength=len(self.values))

    def matching(self, pattern: str) -> np.ndarray:
        return matching(self.values, pattern)

    def among(self, words: frozenset[str] | set[str]) -> np.ndarray:
        """Which values are one of these lower-case words."""
        return np.asarray(pc.is_in(pc.utf8_lower(self.values), pa.array(words, self.values.type)))

    def without(self, missing: np.ndarray) -> "Cells":
        if not missing.any():
            return self
        renumbered = np.append(np.where(missing, -1, np.cumsum(~missing) - 1), -1)
        return Cells(self.name, self.values.filter(~missing), renumbered[self.codes], self.place)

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
        """Raise an error that names the first row with a faulty value."""
        rows = np.flatnonzero(self.spread(faulty, False))
        value = self.values[self.codes[rows[0]]].as_py()
        others = f" (the first of {len(rows):,} such cells)" if len(rows) > 1 else ""
        raise InputError(
            f"{self.place(rows[0])}, column {shown(self.name)}: {shown(value)}{others} {cause}"
        )


def matching(values: pa.Array, pattern: str) -> np.ndarray:
    return np.asarray(pc.match_substring_regex(values, f"^(?:{pattern})$", ignore_case=True))
