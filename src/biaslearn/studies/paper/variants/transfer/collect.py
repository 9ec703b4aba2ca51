"""Each new task chooses a candidate on its own validation rows, which is then scored on test."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from biaslearn.errors import InputError
from biaslearn.pipeline.batches import Batch
from biaslearn.pipeline.kinds import Config
from biaslearn.pipeline.store import Store
from biaslearn.report.tables import write_csv
from biaslearn.selection import choose
from biaslearn.studies.paper.evaluation import error_on_test
from biaslearn.studies.paper.plan import among
from biaslearn.studies.paper.tasks import tasks_of
from biaslearn.studies.paper.train import (
    architecture_name,
    cells,
    network_of,
    settings_columns,
    trained_network,
)
from biaslearn.studies.paper.variants.transfer.plan import choices


def collect(config: Config, batches: list[Batch], store: Store, out: Path) -> None:
    groups = among(batches, choices(config))
    rows = [row for label, group in groups.items() for row in _rows(label, group, store)]
    write_csv(out / "scores.csv", pd.DataFrame(rows).convert_dtypes())


def _rows(label: str, batches: Sequence[Batch], store: Store) -> Iterator[dict[str, Any]]:
    stored, common = [store.load(batch) for batch in batches], batches[0].settings
    tasks, n_sources = tasks_of(common["tasks"]), common["n_sources"]
    groups = cells(tasks, n_sources + common["n_new"])
    for place in np.ndindex(stored[0]["error"].shape):
        size, (dataset, combination, functions) = common["train_sizes"][place[0]], groups[place[1]]
        function = functions[n_sources + place[2]]
        scores = [(arrays["error"].item(place), arrays["mse"].item(place)) for arrays in stored]
        if (winner := choose(scores)) is None:
            raise InputError(
                f"every candidate of {label} diverged for {function} on data set {dataset}; "
                "lower design.training.learning_rate"
            )
        settings, weights = batches[winner].settings, stored[winner]["weights"][place]
        network = trained_network(settings, network_of(settings, settings["hidden"]))
        yield {
            "train_size": size,
            "combination_size": n_sources + 1,
            "method": label,
            "dataset": dataset,
            "combination": combination,
            "task": function,
            "error": error_on_test(tasks, function, dataset, network, weights),
            "validation_error": round(scores[winner][0] * size) / size,
            "n_candidates": len(batches),
            "architecture": architecture_name(settings["hidden"]),
            **settings_columns(settings["candidate"]),
        }
