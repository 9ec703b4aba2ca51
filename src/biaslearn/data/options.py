"""What a user says about a file and its columns. It imports no library, so `--help` is quick."""

from dataclasses import dataclass, field
from typing import Any

from biaslearn.errors import InputError
from biaslearn.options import OptionSet, option

# Stored studies are matched on the JSON of their options, which in the first release had these
# keys. Any other option is stored only when it is used.
_ALWAYS_STORED = {
    *("task", "target", "targets", "group", "time", "drop", "categorical", "numeric", "kind"),
    *("positive", "reading", "missing", "not_missing", "decimal", "date_order", "sheet"),
    *("header_line", "delimiter", "encoding", "keep_case"),
}


@dataclass(frozen=True)
class _StoredOptions(OptionSet):
    def to_json(self) -> dict[str, Any]:
        unused = {one.name for one in self.own_options() if getattr(self, one.name) == one.default}
        left_out = unused - _ALWAYS_STORED
        return {name: value for name, value in super().to_json().items() if name not in left_out}


@dataclass(frozen=True)
class ReadOptions(_StoredOptions):
    """Reading the file (seldom needed).

    None means that the reader works it out.
    """

    missing: tuple[str, ...] = option(
        (), "your own code for a missing value, such as -200; repeat it for several", "[COL=]CODE"
    )
    not_missing: tuple[str, ...] = option(
        (), "a word such as NA that is a real label, or a far number that is real", "[COL=]WORD"
    )
    decimal: str | None = option(None, "the decimal mark: . or ,", "MARK", enum=[".", ","])
    date_order: str | None = option(None, "how to read 01/02/03", enum=["dmy", "mdy", "ymd"])
    sheet: str | None = option(None, "the sheet of a workbook, by name or number", "NAME")
    header_line: int | None = option(None, "the line that names the columns", "N")
    delimiter: str | None = option(None, "what separates cells: one character, or tab", "CHAR")
    encoding: str | None = option(None, "the text encoding, such as cp1251", "NAME")
    keep_case: bool = option(False, "labels that differ in letter case are distinct")
    last_year: int | None = option(
        None, "the latest that a two-digit year can mean", "YEAR", minimum=1969, maximum=2068
    )
    keep_totals: bool = option(False, "rows that sum other rows are data too")
    ignore_case: bool = option(False, "labels that differ only in letter case are one label")
    last_line: int | None = option(None, "the last line of data, above any footer", "N", minimum=1)

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.keep_case and self.ignore_case:
            raise InputError("--keep-case and --ignore-case contradict each other")
        if self.delimiter in ("tab", "\\t"):
            object.__setattr__(self, "delimiter", "\t")
        if self.delimiter is not None and (len(self.delimiter) != 1 or self.delimiter in '"\r\n'):
            raise InputError(f"--delimiter must be one character or tab but is {self.delimiter!r}")


@dataclass(frozen=True)
class ProblemOptions(_StoredOptions):
    """Columns (give --task with --target, or else --targets).

    An entry of a list of columns may itself be "A,B".
    """

    task: str | None = option(None, "long form: the column that names each row's task", "COL")
    target: str | None = option(None, "long form: the column to predict", "COL")
    targets: tuple[str, ...] = option(
        (), "wide form: the columns to predict, one for each task", "A,B"
    )
    group: str | None = option(
        None, "keep rows that share this value on one side of each split", "COL"
    )
    time: str | None = option(None, "test on rows that are later by this column", "COL")
    drop: tuple[str, ...] = option((), "columns to leave out", "A,B")
    categorical: tuple[str, ...] = option(
        (), "columns that hold labels, even if they look like numbers", "A,B"
    )
    numeric: tuple[str, ...] = option(
        (), "columns that hold numbers, even if they look like labels", "A,B"
    )
    kind: tuple[str, ...] = option(
        (),
        "regression, count, binary or multiclass, for every target or one (default: inferred)",
        "[COL=]KIND",
    )
    positive: str | None = option(None, "the positive class of a binary target", "LABEL")
    reading: ReadOptions = field(default_factory=ReadOptions)
    weight: str | None = option(None, "weigh rows by this in training, choosing and scoring", "COL")
    exposure: str | None = option(
        None, "counts are proportional to this, such as the time at risk", "COL"
    )
    split: str = option(
        "auto",
        "auto (default) keeps copies and subjects together, and tests on later rows if the target "
        "drifts; grouped does only the first; random does neither",
        "HOW",
        enum=["auto", "random", "grouped"],
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        long_form = (self.task, self.target)
        if (self.targets and long_form != (None, None)) or (not self.targets and None in long_form):
            raise InputError(
                "give either --task COL with --target COL (a column names each row's task) "
                "or --targets A,B,C (a column for each task)"
            )
        if (self.split != "auto" and self.time) or (self.split == "random" and self.group):
            other = "--time" if self.time else "--group"
            raise InputError(f"--split {self.split} and {other} contradict each other")

    @property
    def names(self) -> list[str]:
        """The columns that the header must name."""
        targets = [name for entry in self.targets for name in (entry, *entry.split(","))]
        roles = (self.task, self.target, self.group, self.time, self.weight, self.exposure)
        return list(filter(None, [*roles, *targets]))
