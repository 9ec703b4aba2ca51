"""How the study plugs into the workflow. A batch is one split of one data set."""

import hashlib
from importlib.metadata import version
from itertools import product
from pathlib import Path

from biaslearn.digests import digest
from biaslearn.errors import InputError
from biaslearn.files import Arrays
from biaslearn.pipeline import fingerprint
from biaslearn.pipeline.batches import Batch
from biaslearn.pipeline.kinds import Config
from biaslearn.pipeline.store import Store

COLLECT_SOURCE = ["biaslearn.studies.ensembles.kind"]
REPORT_SOURCE = ["biaslearn.studies.ensembles.report"]

_INSTALLED = ("anes96", "breast_cancer", "digits", "fair", "randhie")
_COORDINATES = ("dataset", "repeat", "fold")


def complete(config: Config) -> Config:
    for name in config["datasets"]:
        if name not in (*_INSTALLED, *config["files"]):
            raise InputError(
                f"datasets: {name!r} is not described under files, and is none of "
                f"{', '.join(_INSTALLED)}"
            )
    if not config["datasets"] and not config["files"]:
        raise InputError("datasets: is empty, and so is files")
    if config["compression"]["repeats"] > config["repeats"]:
        raise InputError("compression.repeats: must be at most repeats")
    return config | {"datasets": sorted({*config["datasets"], *config["files"]})}


def plan(config: Config) -> list[Batch]:
    source = digest(fingerprint.of("biaslearn.studies.ensembles.train"), version("scikit-learn"))
    common = {key: config[key] for key in ("seed", "folds", "train_rows", "validation_rows")}
    compression = dict(config["compression"])
    compressed, batches = compression.pop("repeats"), []
    for name in config["datasets"]:
        own = common | {"dataset": name, "file": _file(name, config)}
        for repeat, fold in product(range(config["repeats"]), range(config["folds"])):
            shrinks = repeat < compressed
            place = {"repeat": repeat, "fold": fold, "compression": shrinks and compression}
            batches.append(Batch(own | place, source, job=name, seconds=6 + 6 * shrinks))
    return batches


def _file(name: str, config: Config) -> str | None:
    if (entry := config["files"].get(name)) is None:
        return None
    path = Path(config.get("data_dir") or ".") / entry["file"]
    if not config.get("data_dir") or not path.is_file():
        raise InputError(f"files.{name}: {path} is not a file in data_dir")
    return digest(entry, hashlib.sha256(path.read_bytes()).hexdigest())


def compute(config: Config, batch: Batch, store: Store) -> Arrays:
    from biaslearn.studies.ensembles.data import load, split
    from biaslearn.studies.ensembles.train import run_trial

    train, validation, test = split(load(batch.settings["dataset"], config), batch.settings)
    return run_trial(train, validation, test, batch.settings)


def collect(config: Config, batches: list[Batch], store: Store, folder: Path) -> None:
    import pandas as pd

    from biaslearn.algorithms.ensembles.metrics import OF_CLASSES
    from biaslearn.report.tables import write_csv

    scores, models, splits = [], [], []
    for batch in batches:
        arrays, place = store.load(batch), {key: batch.settings[key] for key in _COORDINATES}
        scores.append(pd.DataFrame(place | {k: arrays[k] for k in ("method", "metric", "score")}))
        by_metric = dict(zip(OF_CLASSES, arrays["model_scores"].T, strict=True))
        models.append(
            pd.DataFrame(dict(dataset=place["dataset"], model=arrays["models"], **by_metric))
        )
        row = place | dict(zip(("train", "validation", "test"), arrays["rows"], strict=True))
        if batch.settings["compression"]:
            row["members"] = int(arrays["members"])
            for cost in ("bytes", "batch_seconds", "row_seconds"):
                row[f"ensemble_{cost}"], row[f"mimic_{cost}"] = arrays[cost]
        splits.append(row)
    write_csv(folder / "scores.csv", pd.concat(scores))
    means = pd.concat(models).groupby(["dataset", "model"], as_index=False).mean()
    write_csv(folder / "diagnostics.csv", means)
    write_csv(folder / "splits.csv", pd.DataFrame(splits))


def report(config: Config, folder: Path, out: Path) -> None:
    from biaslearn.studies.ensembles.report import write_report

    write_report(config, folder, out)
