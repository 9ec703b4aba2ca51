"""From stored batches to runs.parquet, scores.csv, models.npz and diagnostics.csv."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from biaslearn.files import Arrays, replacing, write_arrays
from biaslearn.pipeline.batches import Batch
from biaslearn.pipeline.kinds import Config
from biaslearn.pipeline.store import Store, stacked
from biaslearn.report.tables import write_csv
from biaslearn.studies.paper import diagnostics
from biaslearn.studies.paper.choosing import ChosenNet, chosen_models
from biaslearn.studies.paper.evaluation import error_on_test
from biaslearn.studies.paper.plan import among, choices
from biaslearn.studies.paper.tasks import StudyTasks, tasks_of
from biaslearn.studies.paper.train import SeparateNets, run_scores

MODELS_VERSION = 1


class Collected(NamedTuple):
    """`models` has one entry for each row of `scores`."""

    runs: pd.DataFrame
    scores: pd.DataFrame
    diagnostics: pd.DataFrame
    models: list[ChosenNet]


def collect(config: Config, batches: list[Batch], store: Store, out: Path) -> None:
    _write(gather(config, batches, store), out)


def write_parts(parts: Mapping[Any, Collected], columns: list[str], out: Path) -> None:
    """Several studies in one set of files, told apart by first columns of these names."""
    *frames, models = zip(*parts.values(), strict=True)
    runs, scores, measured = (
        stack_parts(dict(zip(parts, group, strict=True)), *columns) for group in frames
    )
    _write(Collected(runs, scores, measured, [model for part in models for model in part]), out)


def stack_parts(frames: Mapping[Any, pd.DataFrame], *columns: str) -> pd.DataFrame:
    """The frames one under another, with their keys in first columns of these names."""
    names = list(columns)
    return pd.concat(frames, names=names).reset_index(names).reset_index(drop=True)


def gather(config: Config, planned: list[Batch], store: Store) -> Collected:
    tasks = tasks_of(config)
    models, measured, runs = [], [], {}
    for group, batches in among(planned, choices(config)).items():
        label, size, n_tasks = group
        stored = [store.load(batch) for batch in batches]
        chosen = list(chosen_models(tasks, group, batches, stored))
        models += chosen
        # Nets trained apart serve every combination size, and are listed once.
        runs[label, size, batches[0].settings["n_tasks"]] = _runs(label, batches, stored)

        rows = [*diagnostics.of_candidates(tasks, batches, stored)]
        rows += diagnostics.of_models(tasks, size, chosen)
        if batches[0].needs:
            needs = [store.load(need) for need in batches[0].needs]
            separate = SeparateNets(batches[0].settings, needs)
            rows += diagnostics.of_warm_starts(tasks, size, n_tasks, separate)
        place = {"method": label, "train_size": size, "combination_size": n_tasks}
        measured += [row | place for row in rows]

    return Collected(
        pd.concat(runs.values(), ignore_index=True),
        _scores(tasks, models),
        pd.DataFrame(measured, columns=diagnostics.COLUMNS),
        models,
    )


def _write(collected: Collected, folder: Path) -> None:
    with replacing(folder / "runs.parquet") as scratch:
        collected.runs.to_parquet(scratch, compression="zstd", index=False)
    write_csv(folder / "scores.csv", with_whole_counts(collected.scores))
    write_csv(folder / "diagnostics.csv", with_whole_counts(collected.diagnostics))
    _write_models(folder / "models.npz", collected.models)


def with_whole_counts(frame: pd.DataFrame) -> pd.DataFrame:
    """Keep counts whole in columns that only some methods fill."""
    counts = ["dataset", "combination", "n_parameters", "index"]
    counts += ["restart", "layers_shared", "components", "max_rounds", "d"]
    return frame.assign(**{c: frame[c].convert_dtypes() for c in counts if c in frame})


def _scores(tasks: StudyTasks, models: Sequence[ChosenNet]) -> pd.DataFrame:
    scores = pd.DataFrame([model.row for model in models])
    errors = [
        error_on_test(tasks, model.row["task"], model.row["dataset"], model.network, model.weights)
        for model in models
    ]
    scores.insert(list(scores).index("task") + 1, "error", errors)
    return scores


def _runs(label: str, batches: Sequence[Batch], stored: Sequence[Arrays]) -> pd.DataFrame:
    """The candidates of one run and task stand together."""
    pairs = zip(batches, stored, strict=True)
    runs = stacked(run_scores(batch.settings, arrays) for batch, arrays in pairs)
    return runs.take(np.arange(len(runs)).reshape(len(batches), -1).T.ravel()).assign(method=label)


def _write_models(path: Path, models: Sequence[ChosenNet]) -> None:
    """Row i of scores.csv has the weights `weights[start[i] : start[i + 1]]`.

    They are the weights of the network that the row's method makes of its architecture. Its hidden
    units are `activation[i]`, and a regression predicts `centre[i] + scale[i] * output`. Where
    those arrays are absent, all units are tanh, and outputs are not rescaled.
    """
    arrays = {
        "weights": np.concatenate([model.weights for model in models]),
        "start": np.cumsum([0, *(len(model.weights) for model in models)]),
    }
    if any(model.network.activation != "tanh" for model in models):
        arrays["activation"] = np.array([model.network.activation for model in models])
    if any(model.label_scale != (0, 1) for model in models):
        arrays["centre"], arrays["scale"] = np.transpose([model.label_scale for model in models])
    write_arrays(path, arrays, MODELS_VERSION)
