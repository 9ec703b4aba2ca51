"""The study's batches. A batch is one trial."""

from collections.abc import Iterator

from biaslearn.digests import digest
from biaslearn.errors import InputError
from biaslearn.pipeline.batches import Batch
from biaslearn.pipeline.kinds import Config
from biaslearn.studies.bayes_nets.tasks import bif_text

_SETTINGS = (
    *("seed", "tasks", "deletion_probability", "train_rows", "validation_rows", "test_rows"),
    *("penalties", "prior_sizes", "max_parents"),
)


def complete(config: Config) -> Config:
    if 0 not in config["penalties"]:
        raise InputError("penalties: must include 0, which is the search without sharing")
    grids = {key: sorted(map(float, config[key])) for key in ("penalties", "prior_sizes")}
    if protocols := config.get("protocols"):
        grids["prior_sizes"] = sorted(
            {*grids["prior_sizes"], float(protocols["source_prior_size"])}
        )
        sizes = sorted({*map(float, protocols["table_prior_sizes"]), *grids["prior_sizes"]})
        config = config | {"protocols": protocols | {"table_prior_sizes": sizes}}
    return config | grids | {"networks": sorted(config["networks"])}


def plan(config: Config) -> Iterator[Batch]:
    common, rows = {key: config[key] for key in _SETTINGS}, config["train_rows"]
    if "protocols" in config:
        common["table_prior_sizes"] = config["protocols"]["table_prior_sizes"]
    for network in config["networks"]:
        own = common | {
            "network": network,
            "bif": digest(bif_text(network, config.get("data_dir"))),
        }
        for changes, trials in _cells(config):
            cell = own | changes
            searches = len(cell["penalties"]) * len(cell["prior_sizes"]) * cell["tasks"]
            for trial in range(trials):
                yield Batch(
                    cell | {"trial": trial},
                    method=f"{network}-{cell['relation']}",
                    train_size=rows,
                    seconds=searches * (0.02 + 3e-5 * rows),
                )


def _cells(config: Config) -> Iterator[tuple[Config, int]]:
    """The settings of each kind of trial, and how many there are."""
    yield {"relation": "related"}, config["trials"]
    yield {"relation": "unrelated"}, config.get("control_trials") or config["trials"]
    if sweep := config.get("protocols", {}).get("sweep"):
        sizes = [float(config["protocols"]["source_prior_size"])]
        source = {"prior_sizes": sizes, "table_prior_sizes": sizes, "arc_costs": [0.0]}
        for deletion in sorted(map(float, sweep["deletion_probabilities"])):
            yield source | {"relation": "sweep", "deletion_probability": deletion}, sweep["trials"]
