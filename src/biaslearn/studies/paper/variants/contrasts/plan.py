"""Several studies of the paper's design run as one, and judged by the claims in the study file."""

from biaslearn.errors import InputError
from biaslearn.pipeline.batches import Batch
from biaslearn.pipeline.kinds import Config
from biaslearn.studies.paper.plan import plan as plan_designs
from biaslearn.studies.paper.variants.designs import complete_design
from biaslearn.studies.paper.variants.hypotheses import complete_claims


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
    return config | {"claims": complete_claims(config["claims"], designs_of(config))}


def designs_of(config: Config) -> dict[str, Config]:
    return {part["name"]: part["design"] for part in config["parts"]}


def plan(config: Config) -> list[Batch]:
    return plan_designs(*designs_of(config).values())
