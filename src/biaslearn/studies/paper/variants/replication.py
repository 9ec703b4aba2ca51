"""Plans the kind `replication`: the paper's study once for each of several seeds."""

from biaslearn.errors import InputError
from biaslearn.pipeline.batches import Batch
from biaslearn.pipeline.kinds import Config
from biaslearn.studies.paper.plan import plan as plan_designs
from biaslearn.studies.paper.variants.designs import complete_design


def complete(config: Config) -> Config:
    if "seed" in config["design"]:
        raise InputError("design.seed: a replication takes its seeds from `seeds`")
    design = complete_design("design", config["design"])
    del design["seed"]
    return config | {"seeds": sorted(config["seeds"]), "design": design}


def designs_of(config: Config) -> dict[int, Config]:
    return {seed: config["design"] | {"seed": seed} for seed in config["seeds"]}


def plan(config: Config) -> list[Batch]:
    return plan_designs(*designs_of(config).values())
