"""The steps that decide a column's type. The first of `STEPS` that fits the column decides."""

from collections.abc import Callable

from biaslearn.data.reading import dates
from biaslearn.data.reading.column import Column

# In a frame, text with more different whole numbers than this holds amounts.
_MAX_CODES = 50


def is_declared_as_labels(column: Column) -> bool:
    """A frame's category always is. ARFF has no booleans, so it declares yes and no as levels."""
    if not column.is_category:
        return False
    has_other_levels = len(column.as_quantities.values) < len(column.as_labels.values)
    return column.is_in_frame or has_other_levels or not column.is_yes_or_no


def stores_dates(column: Column) -> bool:
    return column.stores == "date"


def stores_numbers(column: Column) -> bool:
    return column.stores is not None or column.plain is not None


def is_empty(column: Column) -> bool:
    return not len(column.as_quantities.values)


def has_codes_as_text(column: Column) -> bool:
    """Turning a few whole numbers into text is how a frame marks them as labels."""
    if not column.is_in_frame or column.stored.dtype != "str":
        return False
    cells = column.as_quantities
    are_whole = len(cells.values) <= _MAX_CODES and cells.matching(r"[-+]?\d+(\.0)?").all()
    return bool(are_whole) or column.is_yes_or_no


def is_yes_or_no(column: Column) -> bool:
    return column.is_yes_or_no


def has_dotted_months(column: Column) -> bool:
    """01.2024 is a month, since no number is written with that zero."""
    cells = column.as_quantities
    return bool(cells.matching(dates.DOTTED_MONTH).all() and cells.matching("0.*").any())


def has_leading_zeros(column: Column) -> bool:
    return column.has_leading_zeros


def has_mostly_numbers(column: Column) -> bool:
    return column.as_quantities.mostly(column.readings.numeric)


def has_mostly_times(column: Column) -> bool:
    return column.as_quantities.mostly(dates.looks_like_times(column.as_quantities))


def has_mostly_dates(column: Column) -> bool:
    return column.as_quantities.mostly(dates.looks_like_dates(column.as_quantities))


# A stray cell in a column that is "mostly" of one type is refused when the column is read.
STEPS: tuple[tuple[Callable[[Column], bool], str], ...] = (
    (is_declared_as_labels, "categorical"),
    (stores_dates, "date"),
    (stores_numbers, "numeric"),
    (is_empty, "numeric"),
    (has_codes_as_text, "categorical"),
    (is_yes_or_no, "numeric"),
    (has_dotted_months, "date"),
    (has_leading_zeros, "categorical"),
    (has_mostly_numbers, "numeric"),
    (has_mostly_times, "time"),
    (has_mostly_dates, "date"),
)


def infer_type(column: Column) -> str:
    """One of "numeric", "categorical", "date" and "time"."""
    return next((type_ for fits, type_ in STEPS if fits(column)), "categorical")
