"""How a file turns out to be written."""

from dataclasses import dataclass, field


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
