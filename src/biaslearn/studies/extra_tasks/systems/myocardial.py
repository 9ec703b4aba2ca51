"""The UCI table "Myocardial infarction complications": death, from what is known at admission."""

import hashlib
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd

from biaslearn.data.encoding import Encoder
from biaslearn.data.reading import ReadOptions, read_table
from biaslearn.data.splits import stratified_folds
from biaslearn.data.tasks import Loss
from biaslearn.errors import InputError
from biaslearn.pipeline.kinds import Config
from biaslearn.seeds import rng_at
from biaslearn.studies.extra_tasks.systems.base import Sample

FILE = "myocardial.csv"
DEATH = "LET_IS"
COMPLICATIONS = (
    *("FIBR_PREDS", "PREDS_TAH", "JELUD_TAH", "FIBR_JELUD", "A_V_BLOK", "OTEK_LANC"),
    *("RAZRIV", "DRESSLER", "ZSN", "REC_IM", "P_IM_STEN"),
)
# Pain and painkillers on hospital days 1 to 3.
LATER = tuple(f"{stem}_{day}_n" for stem in ("R_AB", "NA_R", "NOT_NA") for day in (1, 2, 3))
_VALIDATION_FOLDS = 4


@dataclass(frozen=True, eq=False)
class Admissions:
    features: pd.DataFrame
    outcomes: np.ndarray
    identity: str

    def fold(self, config: Config, trial: int, rng: np.random.Generator) -> Sample:
        """The file is ordered by outcome, so folds are dealt at random within each class."""
        repeat, fold = divmod(trial, config["folds"])
        died, dealing = self.outcomes[:, 0], rng_at(config["seed"], "folds", repeat)
        tested = stratified_folds(died, config["folds"], dealing) == fold
        rest = np.flatnonzero(~tested)
        held = stratified_folds(died[rest], _VALIDATION_FOLDS, rng) == 0
        encoder = Encoder.fit(self.features, rest[~held])
        # A test is often missing because the patient died first, so flags for missing values
        # would leak the outcome, and are left out.
        values = [index for index, name in enumerate(encoder.names) if name in self.features]
        parts = [
            (encoder.transform(self.features, rows)[:, values], self.outcomes[rows])
            for rows in (rest[~held], rest[held], np.flatnonzero(tested))
        ]
        return Sample.of_rows(dict.fromkeys(("death", *COMPLICATIONS), Loss.LOGISTIC), parts)


@cache
def read(folder: str | None) -> Admissions:
    if folder is None:
        raise InputError(f"data_dir: must name the folder that holds {FILE}")
    path = Path(folder) / FILE
    table = read_table(path, ReadOptions(missing=("?",)))
    outcomes = table.frame(numeric=[DEATH, *COMPLICATIONS])
    if (gaps := outcomes.isna().any(axis=1)).any():
        raise InputError(f"{table.place(int(gaps.argmax()))}: an outcome is missing")
    barred = {table.find(name) for name in ("ID", *LATER, *outcomes)}
    features = table.frame(numeric=[name for name in table.names if name not in barred])
    identity = hashlib.sha256(path.read_bytes()).hexdigest()
    return Admissions(features, (outcomes.to_numpy() > 0).astype(float), identity)
