"""Words that may mean "missing" or be data: NA is also North America, and a dash may be zero.

These are settled once, on the training table. Later files follow its `not_missing`.
"""

from typing import Literal

import numpy as np

from biaslearn.data.reading.cells import Cells
from biaslearn.data.reading.table import Table
from biaslearn.messages import shown

# A row is left out if its "key" (its task or group) or its "target" is missing.
Role = Literal["feature", "target", "key"]
# No program writes a missing value as Na, Nan, Nat or Null.
_NAMES = "(?-i:NA|na|Na|Nan|Nat|Null)"
# The labels among which each word would not stand out.
_PEERS = {"NA": r"(?-i:[A-Z]{2,5})", "na": r"(?-i:[a-z]{2})"}
_MAY_BE_ZERO = "(?-i:none)|nil|[-–—]"


def settle_missing_words(table: Table, name: str, role: Role) -> None:
    """Keep such a word as a label where nothing is lost by that, and refuse it where in doubt."""
    column = table[name]
    if column.stores or column.is_category or column.plain is not None:
        return
    cells = column.as_text
    if table.type_of(name) != "categorical":
        if role == "target":
            _refuse_possible_zeros(table, name)
        return
    for word in cells.values.filter(cells.matching(_NAMES)).to_pylist():
        if word.lower() in column.label_words or (word == "NA" and table.quotes_every_label):
            continue
        is_like_peers = column.as_quantities.matching(_PEERS.get(word, r"\pL.*")).any()
        if table.is_frame:
            # A frame has a missing value of its own.
            if is_like_peers or not _is_among_numbers(table, word):
                table.keep_as_label(name, word)
        elif role == "feature":
            if is_like_peers:
                table.keep_as_label(name, word)
        elif is_like_peers or (role == "key" and not _is_among_numbers(table, word)):
            cells.refuse(
                _equal(cells, word),
                f"may be a label or a missing value. Pass --not-missing {shown(f'{name}={word}')} "
                f"if it is a label, or --missing {word} if it is not",
            )


def _is_among_numbers(table: Table, word: str) -> bool:
    """Whether the table surely writes a missing value so, somewhere."""
    text = (name for name in table.names if not table[name].stores and table[name].plain is None)
    return any(
        _equal(table[name].as_text, word).any() and table.type_of(name) != "categorical"
        for name in text
    )


def _refuse_possible_zeros(table: Table, name: str) -> None:
    column = table[name]
    doubtful = column.as_text.matching(_MAY_BE_ZERO)
    if doubtful.any() and not column.is_yes_or_no and not (column.readings.either == 0).any():
        column.as_text.refuse(
            doubtful,
            "may be zero or a missing target. Write it as 0, or pass "
            f"--missing={shown(column.as_text.first(doubtful))} to leave such rows out",
        )


def _equal(cells: Cells, word: str) -> np.ndarray:
    return cells.matching(f"(?-i:{word})")
