"""The paper's study once for each specification, with the controls of the matched comparisons."""

from biaslearn.errors import InputError
from biaslearn.pipeline.batches import Batch
from biaslearn.pipeline.kinds import Config
from biaslearn.studies.paper.plan import plan as plan_designs
from biaslearn.studies.paper.published import (
    COMBINATION_SIZES,
    FAMILY,
    MANIFOLD,
    METHODS,
    SEPARATE,
    SHARED,
    TRAIN_SIZES,
)
from biaslearn.studies.paper.variants.designs import complete_design
from biaslearn.studies.paper.variants.multiverse.factorial import (
    combinations_of,
    levels_of,
    specifications_of,
)

SHARED_MATCHED, FAMILY_CONTROL = "shared_layers_matched", "family_control"
_SIZES = {"train_sizes": TRAIN_SIZES, "combination_sizes": COMBINATION_SIZES}
# Errors can be subtracted only between designs with as many data sets and tasks.
_PAIRED_BY = ("n_datasets", "n_functions")
# The columns of specifications.csv besides the factors.
_COLUMNS = {
    *("specification", "seed", "cells_agreeing", "claims_replicated"),
    *("manifold_diverged", "distance", "closest"),
}


def complete(config: Config) -> Config:
    """Make each of `specifications` a whole design, so that a stored config stands alone."""
    _check_factors(config["factors"])
    _check_counts(config)
    last_changes = config["specifications"] or [{}] * len(specifications_of(config))
    must_match = [*_SIZES, *(_PAIRED_BY if config.get("paired") else ())]
    designs: list[Config] = []
    for (number, levels), last in zip(levels_of(config).items(), last_changes, strict=True):
        at = f"specification {number}: design"
        changes = [config["design"], *(level["design"] for level in levels.values()), last]
        if any("seed" in change for change in changes):
            raise InputError(f"{at}.seed: a multiverse takes its seeds from `seeds`")
        design = complete_design(at, *changes)
        del design["seed"]
        if set(design["methods"]) != set(METHODS) or design["baseline"] != SEPARATE:
            raise InputError(f"{at}.methods: a multiverse has the paper's methods and baseline")
        for key, sizes in _SIZES.items():
            if not set(design[key]) <= set(sizes):
                raise InputError(f"{at}.{key}: must be among the paper's, {list(sizes)}")
        for key in must_match:
            if designs and design[key] != designs[0][key]:
                raise InputError(f"{at}.{key}: must be the same in every specification")
        designs.append(design)
    return config | {"specifications": designs}


def _check_factors(factors: list[Config]) -> None:
    taken = set(_COLUMNS)
    for index, factor in enumerate(factors):
        if factor["name"] in taken:
            raise InputError(f"factors[{index}].name: {factor['name']} is taken; choose another")
        taken.add(factor["name"])
        if len({level["name"] for level in factor["levels"]}) < 2:
            raise InputError(f"factors[{index}].levels: both have the same name")


def _check_counts(config: Config) -> None:
    n_factors, n_seeds = len(config["factors"]), len(config["seeds"])
    n_combinations = len(combinations_of(n_factors))
    if not config.get("paired") and n_seeds != n_combinations:
        raise InputError(
            f"seeds: has {n_seeds}, but {n_factors} factors give {n_combinations} combinations. "
            "Give a seed for each, or set `paired: true` to run every combination on every seed"
        )
    needed, given = len(specifications_of(config)), config["specifications"]
    if given is not None and len(given) != needed:
        raise InputError(f"specifications: has {len(given)}, but the study has {needed}")


def designs_of(config: Config) -> dict[int, Config]:
    return {
        number: config["specifications"][number - 1] | {"seed": specification.seed}
        for number, specification in specifications_of(config).items()
    }


def controls_of(design: Config) -> Config:
    """The design with the two controls for its methods. Only the second adds batches."""
    grids = design["grids"]
    controls = {
        SHARED_MATCHED: grids[SHARED] | {"architectures": grids[MANIFOLD]["architectures"]},
        # With weight 0 the components have no effect.
        FAMILY_CONTROL: grids[FAMILY] | {"weights": [0], "max_components": 1},
    }
    return design | {"methods": list(controls), "grids": grids | controls}


def plan(config: Config) -> list[Batch]:
    designs = designs_of(config).values()
    return plan_designs(*designs, *map(controls_of, designs))
