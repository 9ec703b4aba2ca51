"""The study kind `talk`. A batch is one trial at one level."""

from pathlib import Path

from biaslearn.errors import InputError
from biaslearn.files import Arrays
from biaslearn.pipeline import fingerprint
from biaslearn.pipeline.batches import Batch
from biaslearn.pipeline.config import PLACEMENT_KEYS
from biaslearn.pipeline.kinds import Config
from biaslearn.pipeline.store import Store
from biaslearn.studies.extra_tasks.systems import system_of
from biaslearn.training.paths import identity
from biaslearn.training.runs import Schedule

COLLECT_SOURCE = ["biaslearn.studies.extra_tasks.collect"]
REPORT_SOURCE = ["biaslearn.studies.extra_tasks.report"]

_EVERY_SYSTEM = ("kind", "name", "system", "seed", "trials", "grid", "training", *PLACEMENT_KEYS)


def complete(config: Config) -> Config:
    system = system_of(config)
    own = system.keys_of(config)
    for key in sorted(config.keys() - {*_EVERY_SYSTEM, *own}):
        raise InputError(f"{key}: this study of {config['system']} reads only {', '.join(own)}")
    for key in sorted(set(own) - config.keys()):
        raise InputError(f"{key}: is missing, and {config['system']} needs it")
    lists = {key: sorted(config[key]) for key in own if isinstance(config[key], list)}
    grid = {key: sorted(values) for key, values in config["grid"].items()}
    config = config | lists | {"grid": grid}
    system.check(config)
    return config


def plan(config: Config) -> list[Batch]:
    system = system_of(config)
    source = fingerprint.of("biaslearn.studies.extra_tasks.train", type(system).__module__)
    keys = {"system", "seed", "grid", *system.keys_of(config)} - {system.level_key}
    common = {key: config[key] for key in keys} | {
        "training": identity(Schedule(**config["training"], criterion="loss")),
        "data_identity": system.data_identity(config),
    }
    return [
        Batch(common | {"level": level, "trial": trial}, source, config["system"], system.seconds)
        for trial in range(config["trials"])
        for level in system.levels(config)
    ]


def compute(config: Config, batch: Batch, store: Store) -> Arrays:
    from biaslearn.studies.extra_tasks.train import run_trial

    return run_trial(system_of(config), {**batch.settings, "data_dir": config["data_dir"]})


def collect(config: Config, batches: list[Batch], store: Store, folder: Path) -> None:
    from biaslearn.studies.extra_tasks import collect as collecting

    collecting.collect(batches, store, folder)


def report(config: Config, folder: Path, out: Path) -> None:
    from biaslearn.studies.extra_tasks.report import write_report

    write_report(config, folder, out)
