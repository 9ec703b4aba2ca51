"""Several studies of the paper's design run as one, and judged by the claims in the study file."""

from pathlib import Path

from biaslearn.errors import InputError
from biaslearn.pipeline.batches import Batch
from biaslearn.pipeline.kinds import Config
from biaslearn.pipeline.store import Store
from biaslearn.studies.paper import plan as planning
from biaslearn.studies.paper.kind import compute
from biaslearn.studies.paper.variants.designs import complete_design
from biaslearn.studies.paper.variants.hypotheses import complete_claims

__all__ = ["collect", "complete", "compute", "plan", "report"]

COLLECT_SOURCE = ["biaslearn.studies.paper.collect"]
REPORT_SOURCE = ["biaslearn.studies.paper.variants.contrasts.report"]


def complete(config: Config) -> Config:
    if "seed" in config["design"]:
        raise InputError("design.seed: give the study's `seed`, or one in a part's design")
    parts: dict[str, Config] = {}
    for index, part in enumerate(config["parts"]):
        if part["name"] in parts:
            raise InputError(f"parts[{index}].name: {part['name']} is given twice")
        changes = ({"seed": config["seed"]}, config["design"], part["design"])
        design = complete_design(f"parts[{index}].design", *changes, min_combinations=1)
        parts[part["name"]] = part | {"design": design}
    config = config | {"design": {}, "parts": list(parts.values())}
    return config | {"claims": complete_claims(config["claims"], _studies(config))}


def _studies(config: Config) -> dict[str, Config]:
    return {part["name"]: part["design"] for part in config["parts"]}


def plan(config: Config) -> list[Batch]:
    return planning.plan(*_studies(config).values())


def collect(config: Config, batches: list[Batch], store: Store, folder: Path) -> None:
    from biaslearn.studies.paper.collect import collect_parts

    collect_parts(_studies(config), "part", store, folder)


def report(config: Config, folder: Path, out: Path) -> None:
    from biaslearn.studies.paper.variants.contrasts.report import write_report

    write_report(config, folder, out)
