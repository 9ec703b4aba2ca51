"""The batches of the talk's studies. A batch is one trial at one level."""

from collections.abc import Iterator

from biaslearn.errors import InputError
from biaslearn.pipeline import fingerprint
from biaslearn.pipeline.batches import Batch
from biaslearn.pipeline.config import PLACEMENT_KEYS
from biaslearn.pipeline.kinds import Config
from biaslearn.studies.extra_tasks.systems import system_of
from biaslearn.training.paths import identity
from biaslearn.training.runs import Schedule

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


def plan(config: Config) -> Iterator[Batch]:
    system = system_of(config)
    source = fingerprint.of_class(type(system))
    keys = {"system", "seed", "grid", *system.keys_of(config)} - {system.level_key}
    common = {key: config[key] for key in keys} | {
        "training": identity(Schedule(**config["training"], criterion="loss")),
        "data_identity": system.data_identity(config),
    }
    for trial in range(config["trials"]):
        for level in system.levels(config):
            settings = common | {"level": level, "trial": trial}
            yield Batch(settings, config["system"], source=source, seconds=system.seconds)


def further_scores(config: Config) -> tuple[str, ...]:
    return ("relations.csv", "clustering.csv") if config["system"] == "peaks" else ()
