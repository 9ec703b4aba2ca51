"""From the trials' batches to the stored scores."""

from pathlib import Path

import numpy as np
import pandas as pd

from biaslearn.algorithms.similarity.measures import pairs_frame
from biaslearn.pipeline.batches import Batch
from biaslearn.pipeline.store import Store
from biaslearn.report.tables import write_csv
from biaslearn.studies.extra_tasks.train import SETTINGS


def collect(batches: list[Batch], store: Store, folder: Path) -> None:
    results = {(b.settings["level"], b.settings["trial"]): store.load(b) for b in batches}

    def gathered(part: str) -> pd.DataFrame:
        frames = {place: pd.DataFrame(arrays[part]) for place, arrays in results.items()}
        return pd.concat(frames, names=["level", "trial", None]).reset_index(["level", "trial"])

    scores = gathered("scores").dropna(axis=1, how="all").drop(columns="capped")
    first = ["level", "trial", "method", "task", "error"]
    write_csv(folder / "scores.csv", scores[[*first, *scores.columns.drop(first)]])
    by_setting = gathered("tried").groupby(["level", "method", *SETTINGS], dropna=False)
    means = by_setting[["validation_loss", "best_epoch", "capped"]].mean().reset_index()
    write_csv(folder / "diagnostics.csv", means.dropna(axis=1, how="all"))

    top = max(level for level, _ in results)
    largest = [arrays for (level, _), arrays in results.items() if level == top]
    if "relations" in largest[0]:
        matrices = np.mean([arrays["relations"] for arrays in largest], axis=0, dtype=float)
        pairs = pairs_frame(largest[0]["names"].tolist(), matrices)
        write_csv(folder / "relations.csv", pairs.round(4))
        write_csv(folder / "clustering.csv", gathered("clustering"))
