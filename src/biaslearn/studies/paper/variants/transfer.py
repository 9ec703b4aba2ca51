"""Plans the kind `transfer`: a new task learns from what others have learned, or from nothing."""

from biaslearn import methods
from biaslearn.errors import InputError
from biaslearn.methods.transfer import Transfer
from biaslearn.pipeline import fingerprint
from biaslearn.pipeline.batches import Batch
from biaslearn.pipeline.kinds import Config
from biaslearn.studies.paper.plan import candidates_of
from biaslearn.studies.paper.tasks import tasks_of
from biaslearn.studies.paper.train import network_options
from biaslearn.studies.paper.variants.designs import complete_claims, complete_design
from biaslearn.training import paths
from biaslearn.training.runs import Schedule


def complete(config: Config) -> Config:
    largest = max(config["train_sizes"])
    derived = {
        "seed": config["seed"],
        "combination_sizes": [config["n_sources"] + config["n_new"]],
        "train_sizes": [config["source_size"]],
        "n_train": config["source_size"] + 2 * largest,
    }
    for key, value in derived.items():
        if config["design"].get(key, value) != value:
            raise InputError(f"design.{key}: follows from this study's other keys; leave it out")
    design = complete_design("design", config["design"], derived, min_combinations=1)
    for label in design["methods"]:
        method = methods.get(design["grids"][label]["method"])
        if not (isinstance(method, Transfer) or method.trains_apart):
            raise InputError(
                f"design.methods: {label} cannot learn a new task alone; use frozen_manifold, "
                "frozen_layers or separate"
            )
    config = config | {"design": design, "train_sizes": sorted(config["train_sizes"])}
    parts = {"new_tasks": design | {"train_sizes": config["train_sizes"]}}
    return config | {"claims": complete_claims(config["claims"], parts)}


def _batches(config: Config, label: str) -> list[Batch]:
    design, name = config["design"], config["design"]["grids"][label]["method"]
    source = fingerprint.of_class(type(methods.get(name)))
    common = {key: config[key] for key in ("n_sources", "n_new", "source_size", "train_sizes")} | {
        "tasks": tasks_of(design).settings,
        "schedule": paths.identity(Schedule(**design["training"])),
        **network_options(design),
        "method": name,
    }
    seconds = (
        1.5e-6 * design["n_datasets"] * design["n_functions"] * design["training"]["max_epochs"]
    )
    return [
        Batch(
            common | {"hidden": hidden, "candidate": candidate},
            name,
            source=source,
            seconds=seconds,
        )
        for hidden, candidate in candidates_of(
            design, label, config["source_size"], config["n_sources"]
        )
    ]


def choices(config: Config) -> dict[str, list[Batch]]:
    return {label: _batches(config, label) for label in config["design"]["methods"]}


def plan(config: Config) -> list[Batch]:
    return [batch for group in choices(config).values() for batch in group]
