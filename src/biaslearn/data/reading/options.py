"""What a user says about a file, and how the file turns out to be written."""

from dataclasses import dataclass, field

from biaslearn.errors import InputError


@dataclass(frozen=True)
class ReadOptions:
    """Each field matches the command-line option of its name; None means "work it out"."""

    missing: tuple[str, ...] = ()
    not_missing: tuple[str, ...] = ()
    decimal: str | None = None
    date_order: str | None = None
    sheet: str | None = None
    header_line: int | None = None
    delimiter: str | None = None
    encoding: str | None = None
    keep_case: bool = False
    last_year: int | None = None
    keep_totals: bool = False

    def __post_init__(self) -> None:
        for name in ("missing", "not_missing"):
            object.__setattr__(self, name, as_strings(getattr(self, name)))
        if self.decimal not in (None, ".", ","):
            raise InputError(f"--decimal must be . or , but is {self.decimal!r}")
        if self.date_order not in (None, "dmy", "mdy", "ymd"):
            raise InputError(f"--date-order must be dmy, mdy or ymd but is {self.date_order!r}")
        if self.last_year is not None and not 1969 <= self.last_year <= 2068:
            raise InputError(f"--last-year must be from 1969 to 2068 but is {self.last_year}")
        if self.delimiter is not None and (len(self.delimiter) != 1 or self.delimiter in '"\r\n'):
            raise InputError(f"--delimiter must be one character or tab but is {self.delimiter!r}")


@dataclass
class Dialect:
    """A model stores its training file's. `names` are columns by which the header is known, and
    `columns` holds the "decimal", "unit" and "date_order" of each column that showed one.
    """

    format: str | None = None
    encoding: str | None = None
    delimiter: str | None = None
    sheet: str | None = None
    decimal: str | None = None
    date_order: str | None = None
    names: list[str] = field(default_factory=list)
    columns: dict[str, dict[str, str]] = field(default_factory=dict)


def as_strings(values: object) -> tuple[str, ...]:
    """A tuple from JSON's list, or from the lone value that callers often pass."""
    if isinstance(values, str | int | float):
        return (str(values),)
    return tuple(str(value) for value in values)  # type: ignore[attr-defined]
