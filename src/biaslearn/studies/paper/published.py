"""The design and the p-values of "Bias Learning, Knowledge Sharing" (Ghosn and Bengio, 2000)."""

import itertools
from typing import NamedTuple

SEPARATE = "separate"
SHARED = "shared_layers"
FAMILY = "family_discovery"
MANIFOLD = "affine_manifold"

METHODS = (MANIFOLD, SHARED, FAMILY, SEPARATE)
TRAIN_SIZES = (50, 100, 300)
COMBINATION_SIZES = (3, 6)
COUNTS = {"n_functions": 30, "n_datasets": 5, "n_validation": 200, "n_test": 500}
INPUTS = {"n_bits": 14, "min_ones": 4, "max_ones": 10, "n_families": 1}
INPUT_CODING = "raw"
N_ARCHITECTURES = 23
N_FAMILY_WEIGHTS = 5
N_MANIFOLD_ARCHITECTURES = {50: 8, 100: 10, 300: 1}
D_STEP = 10
LAMBDAS = (0.0, 0.01, 0.1, 1.0)

# Each row: combinations of 3 at 50, 100 and 300 examples, then combinations of 6.
_P_VALUES = {
    (MANIFOLD, SEPARATE): (0.0307, 0.0015, 0.0123, 0.1576, 0.0006, 0.0183),
    (SHARED, SEPARATE): (0.4473, 0.0004, 0.0123, 0.1353, 0.0003, 0.0183),
    (FAMILY, SEPARATE): (0.3552, 0.0161, 0.0846, 0.1275, 0.0709, 0.0293),
    (MANIFOLD, SHARED): (0.0041, 0.7363, 1.0, 0.7311, 0.1455, 1.0),
    (MANIFOLD, FAMILY): (0.0056, 0.0091, 0.0027, 0.4997, 0.0020, 0.2136),
    (FAMILY, SHARED): (0.8654, 0.0019, 0.0027, 0.3595, 0.0034, 0.2136),
}
PAIRS = tuple(_P_VALUES)

# Table 1's bold cells, by combination size and training size.
BOLD = {
    (3, 50): {MANIFOLD},
    (3, 100): {MANIFOLD, SHARED},
    (3, 300): {MANIFOLD, SHARED},
    (6, 50): set(),
    (6, 100): {MANIFOLD, SHARED},
    (6, 300): {MANIFOLD, SHARED, FAMILY},
}


class CellKey(NamedTuple):
    method: str
    versus: str
    alternative: str
    combination_size: int
    train_size: int


P_VALUES = {
    CellKey(method, versus, "less" if versus == SEPARATE else "two-sided", *sizes): p_value
    for (method, versus), row in _P_VALUES.items()
    for sizes, p_value in zip(itertools.product(COMBINATION_SIZES, TRAIN_SIZES), row, strict=True)
}
