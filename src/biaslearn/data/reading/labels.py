"""Labels: text that names a task, a class or a level, and is never turned into a number."""

import numpy as np
import pandas as pd

from biaslearn.data.reading.cells import Cells
from biaslearn.data.reading.spelling import TRUTH, natural_key, tidy_label
from biaslearn.messages import listed, shown


def is_yes_or_no(cells: Cells) -> bool:
    if len(cells.values) > 4 * len(TRUTH) or not cells.among(set(TRUTH)).all():
        return False
    # Letters of two pairs, such as N and F, are more likely codes for something else.
    return not (cells.among({"y", "n"}).any() and cells.among({"t", "f"}).any())


def parse_labels(cells: Cells, keep_case: bool, notes: list[str]) -> pd.Categorical:
    """Spellings that differ only in spaces or case become one label, spelt the commonest way."""
    texts = [tidy_label(value) for value in cells.values.to_pylist()]
    keys = texts if keep_case else [text.casefold() for text in texts]
    spellings: dict[str, dict[str, int]] = {}
    for key, text, count in zip(keys, texts, cells.counts.tolist(), strict=True):
        counts = spellings.setdefault(key, {})
        counts[text] = counts.get(text, 0) + count
    if merged := [" = ".join(sorted(counts)) for counts in spellings.values() if len(counts) > 1]:
        notes.append(
            f"column {shown(cells.name)}: labels that differ only in case were joined: "
            f"{listed(merged, 3)} (see --keep-case)"
        )
    order = {key: index for index, key in enumerate(sorted(spellings, key=natural_key))}
    labels = [max(sorted(spellings[key]), key=spellings[key].__getitem__) for key in order]
    codes = cells.spread(np.array([order[key] for key in keys], np.int64), -1)
    return pd.Categorical.from_codes(codes, pd.Index(labels, dtype="str"))
