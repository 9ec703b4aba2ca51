"""Chooses and scores the models of each variant, and puts all of its parts in one set of files."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow.parquet import ParquetWriter

from biaslearn.errors import InputError
from biaslearn.files import replacing
from biaslearn.pipeline.batches import Batch
from biaslearn.pipeline.kinds import Config
from biaslearn.pipeline.store import Store
from biaslearn.report.tables import write_csv
from biaslearn.selection import choose
from biaslearn.studies.paper.collect import gather, stack_parts, with_whole_counts, write_parts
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
from biaslearn.studies.paper.variants import contrasts, replication, transfer
from biaslearn.studies.paper.variants.multiverse import plan as multiverse
from biaslearn.studies.paper.variants.neighbour import with_neighbour


def of_replication(config: Config, batches: list[Batch], store: Store, out: Path) -> None:
    seeds = {
        seed: gather(design, batches, store)
        for seed, design in replication.designs_of(config).items()
    }
    write_parts(seeds, ["seed"], out)


def of_contrasts(config: Config, batches: list[Batch], store: Store, out: Path) -> None:
    parts = {}
    for part in config["parts"]:
        for seed, design in contrasts.designs_of(config, part).items():
            nets = gather(design, batches, store)
            parts[part["name"], seed] = (
                with_neighbour(design, nets) if part[contrasts.NEIGHBOUR] else nets
            )
    write_parts(parts, ["part", "seed"], out)


def of_multiverse(config: Config, batches: list[Batch], store: Store, out: Path) -> None:
    """The scores of the controls go into a file of their own."""
    scores, controls, diagnostics = {}, {}, {}
    with ExitStack() as stack:
        scratch, runs_file = stack.enter_context(replacing(out / "runs.parquet")), None
        for number, design in multiverse.designs_of(config).items():
            main = gather(design, batches, store)
            scores[number], diagnostics[number] = main.scores, main.diagnostics
            controls[number] = gather(multiverse.controls_of(design), batches, store).scores
            # The runs are many, so only one specification's are in memory at a time.
            runs = pa.Table.from_pandas(
                stack_parts({number: main.runs}, "specification"), preserve_index=False
            )
            if runs_file is None:
                runs_file = ParquetWriter(scratch, runs.schema, compression="zstd")
                stack.enter_context(runs_file)
            runs_file.write_table(runs)
    for name, frames in (("scores", scores), ("control_scores", controls)):
        with replacing(out / f"{name}.parquet") as scratch:
            rows = with_whole_counts(stack_parts(frames, "specification"))
            rows.to_parquet(scratch, compression="zstd", index=False)
    write_csv(out / "diagnostics.csv", with_whole_counts(stack_parts(diagnostics, "specification")))


def of_transfer(config: Config, batches: list[Batch], store: Store, out: Path) -> None:
    """Each new task chooses a candidate on its own validation rows, and is then scored on test."""
    groups = among(batches, transfer.choices(config))
    rows = [row for label, group in groups.items() for row in _new_task_rows(label, group, store)]
    write_csv(out / "scores.csv", pd.DataFrame(rows).convert_dtypes())


def _new_task_rows(label: str, batches: Sequence[Batch], store: Store) -> Iterator[dict[str, Any]]:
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
