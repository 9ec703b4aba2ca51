"""The study's batches. A batch is one trial."""

from collections.abc import Iterator

from biaslearn.digests import digest
from biaslearn.errors import InputError
from biaslearn.pipeline.batches import Batch
from biaslearn.pipeline.kinds import Config
from biaslearn.studies.bayes_nets.families import bif_text

_SETTINGS = (
    *("seed", "tasks", "deletion_probability", "train_rows", "validation_rows", "test_rows"),
    *("penalties", "prior_sizes", "max_parents"),
)


def complete(config: Config) -> Config:
    if 0 not in config["penalties"]:
        raise InputError("penalties: must include 0, which is the search without sharing")
    grids = {key: sorted(map(float, config[key])) for key in ("penalties", "prior_sizes")}
    return config | grids | {"networks": sorted(config["networks"])}


def plan(config: Config) -> Iterator[Batch]:
    common, rows = {key: config[key] for key in _SETTINGS}, config["train_rows"]
    searches = len(config["penalties"]) * len(config["prior_sizes"]) * config["tasks"]
    for network in config["networks"]:
        own = common | {
            "network": network,
            "bif": digest(bif_text(network, config.get("data_dir"))),
        }
        for relation in ("related", "unrelated"):
            for trial in range(config["trials"]):
                yield Batch(
                    own | {"relation": relation, "trial": trial},
                    method=f"{network}-{relation}",
                    train_size=rows,
                    seconds=searches * (0.05 + 5e-5 * rows),
                )
