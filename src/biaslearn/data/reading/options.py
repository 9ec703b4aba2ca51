"""What a user can say about a file where the file itself leaves doubt."""

from dataclasses import dataclass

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

    def __post_init__(self) -> None:
        for name in ("missing", "not_missing"):
            object.__setattr__(self, name, as_strings(getattr(self, name)))
        if self.decimal not in (None, ".", ","):
            raise InputError(f"--decimal must be . or , but is {self.decimal!r}")
        if self.date_order not in (None, "dmy", "mdy", "ymd"):
            raise InputError(f"--date-order must be dmy, mdy or ymd but is {self.date_order!r}")
        if self.header_line is not None and self.header_line < 1:
            raise InputError(f"--header-line counts from 1 but is {self.header_line}")
        if self.delimiter is not None and (len(self.delimiter) != 1 or self.delimiter in '"\r\n'):
            raise InputError(f"--delimiter must be one character or tab but is {self.delimiter!r}")


def as_strings(values: object) -> tuple[str, ...]:
    """A tuple from JSON's list, or from the lone value that callers often pass."""
    if isinstance(values, str | int | float):
        return (str(values),)
    return tuple(str(value) for value in values)  # type: ignore[attr-defined]
