"""Numbers as people write them: either decimal mark, grouped thousands, currency, per cent."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from biaslearn.data.reading.cells import matching

_SPACE = "[ \u00a0\u202f\u2009]"
_CODES = "USD|EUR|GBP|JPY|CHF|CNY|INR|BRL|CAD|AUD|SEK|NOK|DKK|PLN|RUB|zł|Kč|(?:kr|Rs|руб)\\.?"
CURRENCY = rf"[A-Z]{{0,3}}\p{{Sc}}|{_CODES}"
OTHER_MARK = {".": ",", ",": "."}
_REWRITES = (
    ("[−–]", "-"),
    ('^\'|^="|"$', ""),  # How spreadsheets mark a number that is stored as text.
    (f"^(?:{CURRENCY}){_SPACE}*-$|^-{_SPACE}*(?:{CURRENCY})$", "0"),  # An accountant's zero.
    (f"^([-+(]?)(?:{CURRENCY}){_SPACE}*", r"\1"),
    (f"{_SPACE}*(?:{CURRENCY}|%)(\\)?)$", r"\1"),
    (r"^\((.*)\)$", r"-\1"),
    (r"^([0-9.,]+)-$", r"-\1"),
    (f"{_SPACE}|['’]", "_"),
)


def _pattern(mark: str) -> str:
    group = f"[{OTHER_MARK[mark]}_]"
    whole = rf"\d+|[1-9]\d{{0,2}}(?:{group}\d{{3}})+|[1-9]\d?(?:{group}\d\d)+{group}\d{{3}}"
    return rf"[-+]?(?:(?:{whole})(?:[{mark}]\d*)?|[{mark}]\d+)(?:e[-+]?\d+)?|[-+]?inf(?:inity)?"


def plain_numbers(text: pa.Array) -> np.ndarray | None:
    """The usual case, at a fraction of the cost: each cell is empty, or as a program writes it."""
    try:
        for part in (text[:100], text):  # Failing is slow, so a few cells go first.
            if not pc.min(pc.binary_length(part)).as_py():
                part = pc.if_else(pc.equal(part, ""), pa.scalar(None, part.type), part)
            numbers = part.cast(pa.float64())
    except pa.ArrowInvalid:
        return None
    return numbers.to_numpy(zero_copy_only=False)


@dataclass(frozen=True)
class Readings:
    """Each value as a number under each decimal mark; NaN where it is none under that mark.

    `units` are the currencies and per cent signs that were taken off.
    """

    by_mark: dict[str, np.ndarray]
    units: tuple[str, ...] = ()

    @classmethod
    def of(cls, values: pa.Array) -> "Readings":
        if (point := plain_numbers(values)) is not None:
            comma = np.where(np.asarray(pc.match_substring(values, ".")), np.nan, point)
            grouped = matching(values, r"[-+]?[1-9]\d{0,2}\.\d{3}")
            comma[grouped] = np.round(point[grouped] * 1000)
            return cls({".": point, ",": comma})
        units: list[str] = []
        if not matching(values, "[-+]?[0-9.,e]+").all():
            if matching(values, ".*[０-９].*").any():
                values = pc.utf8_normalize(values, "NFKC")
            found = pc.extract_regex(values, f"(?P<unit>{CURRENCY}|%)").drop_null()
            units = found.field("unit").unique().to_pylist()
            for pattern, replacement in _REWRITES:
                values = pc.replace_substring_regex(values, pattern, replacement)
        by_mark = {}
        for mark, other in OTHER_MARK.items():
            fits = matching(values, _pattern(mark))
            plain = values.filter(fits)
            for old, new in ((other, ""), ("_", ""), (mark, ".")):
                plain = pc.replace_substring(plain, old, new)
            by_mark[mark] = np.full(len(values), np.nan)
            by_mark[mark][fits] = np.asarray(plain.cast(pa.float64()))
        return cls(by_mark, tuple(units))

    @property
    def either(self) -> np.ndarray:
        return np.where(np.isnan(self.by_mark["."]), self.by_mark[","], self.by_mark["."])

    @property
    def numeric(self) -> np.ndarray:
        return ~np.isnan(self.either)

    @property
    def ambiguous(self) -> np.ndarray:
        """Values such as 1,234."""
        return ~np.isnan(self.by_mark[","]) & (self.either != self.by_mark[","])

    def proving(self, mark: str) -> np.ndarray:
        """Values that are numbers under this mark alone."""
        return self.numeric & np.isnan(self.by_mark[OTHER_MARK[mark]])
