"""From the trials' batches to the stored scores."""

from pathlib import Path

import numpy as np

from biaslearn.algorithms.similarity.measures import pairs_frame
from biaslearn.pipeline.batches import Batch
from biaslearn.pipeline.kinds import Config
from biaslearn.pipeline.store import Store
from biaslearn.report.tables import write_csv
from biaslearn.studies.extra_tasks.train import COORDINATES, SETTINGS


def collect(config: Config, batches: list[Batch], store: Store, out: Path) -> None:
    scores = (
        store.table(batches, COORDINATES, "scores").dropna(axis=1, how="all").drop(columns="capped")
    )
    first = ["level", "trial", "method", "task", "error"]
    write_csv(out / "scores.csv", scores[[*first, *scores.columns.drop(first)]])
    tried = store.table(batches, COORDINATES, "tried")
    by_setting = tried.groupby(["level", "method", *SETTINGS], dropna=False)
    means = by_setting[["validation_loss", "best_epoch", "capped"]].mean().reset_index()
    write_csv(out / "diagnostics.csv", means.dropna(axis=1, how="all"))

    top = max(batch.settings["level"] for batch in batches)
    largest = [store.load(batch) for batch in batches if batch.settings["level"] == top]
    if "relations" in largest[0]:
        matrices = np.mean([arrays["relations"] for arrays in largest], axis=0, dtype=float)
        pairs = pairs_frame(largest[0]["names"].tolist(), matrices)
        write_csv(out / "relations.csv", pairs.round(4))
        write_csv(out / "clustering.csv", store.table(batches, COORDINATES, "clustering"))
