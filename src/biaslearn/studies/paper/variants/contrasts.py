"""Plans the kind `contrasts`: several studies, judged by the claims in the study file."""

from biaslearn.errors import InputError
from biaslearn.pipeline.batches import Batch
from biaslearn.pipeline.kinds import Config
from biaslearn.studies.paper.plan import plan as plan_designs
from biaslearn.studies.paper.tasks import data_folders
from biaslearn.studies.paper.variants.designs import complete_claims, complete_design

NEIGHBOUR = "subspace_neighbour"


def complete(config: Config) -> Config:
    if "seed" in config["design"]:
        raise InputError("design.seed: give the study's `seed`, or one in a part's design")
    parts: dict[str, Config] = {}
    for index, part in enumerate(config["parts"]):
        if part["name"] in parts:
            raise InputError(f"parts[{index}].name: {part['name']} is given twice")
        changes = ({"seed": config["seed"]}, config["design"], part["design"])
        design = complete_design(
            f"parts[{index}].design", *changes, min_combinations=1, study=config
        )
        if part.get(NEIGHBOUR) and NEIGHBOUR in design["methods"]:
            raise InputError(f"parts[{index}].design.methods: {NEIGHBOUR} names the control")
        if part.get(NEIGHBOUR) and isinstance(design["family"], dict):
            raise InputError(
                f"parts[{index}].{NEIGHBOUR}: needs a label for every row, so no table"
            )
        parts[part["name"]] = part | {"design": design}
    scored = {name: as_scored(part) for name, part in parts.items()}
    claims = complete_claims(config["claims"], scored)
    return config | {"design": {}, "parts": list(parts.values()), "claims": claims}


def as_scored(part: Config) -> Config:
    """A part's design, with any control among its methods."""
    design = part["design"]
    return design | {"methods": [*design["methods"], NEIGHBOUR]} if part.get(NEIGHBOUR) else design


def designs_of(config: Config, part: Config) -> dict[int, Config]:
    seeds = part.get("seeds", [part["design"]["seed"]])
    return {seed: part["design"] | data_folders(config) | {"seed": seed} for seed in seeds}


def plan(config: Config) -> list[Batch]:
    parts = [designs_of(config, part) for part in config["parts"]]
    return plan_designs(*(design for part in parts for design in part.values()))
