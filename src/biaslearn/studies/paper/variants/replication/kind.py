"""The paper's study once for each of several seeds."""

from pathlib import Path

from biaslearn.errors import InputError
from biaslearn.pipeline.batches import Batch
from biaslearn.pipeline.kinds import Config
from biaslearn.pipeline.store import Store
from biaslearn.studies.paper import plan as planning
from biaslearn.studies.paper.kind import compute
from biaslearn.studies.paper.variants.designs import complete_design

__all__ = ["collect", "complete", "compute", "plan", "report"]

COLLECT_SOURCE = ["biaslearn.studies.paper.collect"]
REPORT_SOURCE = ["biaslearn.studies.paper.variants.replication.report"]


def complete(config: Config) -> Config:
    if "seed" in config["design"]:
        raise InputError("design.seed: a replication takes its seeds from `seeds`")
    design = complete_design("design", config["design"])
    del design["seed"]
    return config | {"seeds": sorted(config["seeds"]), "design": design}


def _studies(config: Config) -> dict[int, Config]:
    return {seed: config["design"] | {"seed": seed} for seed in config["seeds"]}


def plan(config: Config) -> list[Batch]:
    return planning.plan(*_studies(config).values())


def collect(config: Config, batches: list[Batch], store: Store, folder: Path) -> None:
    from biaslearn.studies.paper.collect import collect_parts

    collect_parts(_studies(config), "seed", store, folder)


def report(config: Config, folder: Path, out: Path) -> None:
    from biaslearn.studies.paper.variants.replication.report import write_report

    write_report(_studies(config), folder, out)
