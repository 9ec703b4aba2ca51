"""`compare` as a kind of study."""

from pathlib import Path

from biaslearn.compare import planning
from biaslearn.compare.source import source_of
from biaslearn.data.problem import ProblemOptions
from biaslearn.errors import InputError
from biaslearn.files import Arrays
from biaslearn.study.batches import Batch
from biaslearn.study.kinds import Config
from biaslearn.study.store import Store

COLLECT_SOURCE = ("biaslearn.compare.collecting",)
REPORT_SOURCE = ("biaslearn.compare.output",)


def complete(config: Config) -> Config:
    repeats = config["repeats"] or (1 if config["quick"] else -(-10 // config["folds"]))
    columns = ProblemOptions.from_json(config["columns"]).to_json()
    if (config["test"] or columns["time"]) and (config["repeats"] or 1) > 1:
        raise InputError(
            "repeats: a test on a file or in time is not random, so cannot be repeated"
        )
    config = config | {
        "columns": columns,
        "repeats": 1 if config["test"] or columns["time"] else repeats,
        "blend": config["methods"] is None if config["blend"] is None else config["blend"],
        "methods": planning.settle_methods(config["methods"]),
    }
    source = source_of(config)
    if len(source.problem().tasks) < 2:
        raise InputError(f"{source.data}: has only one task, so there is nothing to share")
    metric = planning.settle_metric(source, config["metric"])
    planning.check_splits(source, config["quick"])
    return config | {"metric": metric}


def plan(config: Config) -> list[Batch]:
    return planning.plan_batches(config, source_of(config))


def compute(config: Config, batch: Batch, store: Store) -> Arrays:
    from biaslearn.compare.fitting import fit_batch

    return fit_batch(source_of(config, batch.settings["design"]), batch.settings)


def collect(config: Config, batches: list[Batch], store: Store, folder: Path) -> None:
    from biaslearn.compare import collecting

    collecting.collect(config, source_of(config), batches, store, folder)


def report(config: Config, folder: Path, out: Path) -> None:
    from biaslearn.compare.output import write_results

    write_results(folder, out)
