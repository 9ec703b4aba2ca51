"""What the study files of the variants have in common: designs, and claims about them."""

from collections.abc import Mapping, Sequence
from typing import Any

from biaslearn import schemas
from biaslearn.errors import InputError
from biaslearn.families import BOOLEAN
from biaslearn.messages import suggestion
from biaslearn.pipeline import bundle
from biaslearn.pipeline.config import merged, read
from biaslearn.pipeline.kinds import Config
from biaslearn.studies.paper import checks
from biaslearn.studies.paper.tasks import data_folders

# A claim in a study file, of the form: error < factor × another method's error + margin.
Hypothesis = Mapping[str, Any]


def complete_design(
    at: str, *changes: Config, min_combinations: int = 2, study: Config | None = None
) -> Config:
    """The paper's study with these changes, in turn. `at` is the key to blame for a fault.

    A kind that takes any family gives its whole `study`, by which a table's file is found.
    """
    design = read(bundle.studies()["paper"])
    design = {key: design[key] for key in design.keys() & bundle.schema("boolean")["properties"]}
    for change in changes:
        design = merged(design, change)
    try:
        checked = schemas.checked(design, bundle.schema("boolean"))
        if study is None and checked["family"] != BOOLEAN:
            raise InputError("family: this kind of study is for the paper's Boolean functions only")
        folders = data_folders(study or {})
        completed = checks.complete(checked | folders, min_combinations)
        return {key: completed[key] for key in sorted(completed.keys() - folders.keys())}
    except InputError as error:
        raise InputError(f"{at}.{error}") from None


def complete_claims(claims: Sequence[Hypothesis], designs: Mapping[str, Config]) -> list[Config]:
    """Check the claims against the `methods` and `train_sizes` of each named part of a study."""
    completed = schemas.checked(claims, bundle.schema("claims"), "claims")
    for index, claim in enumerate(completed):
        at = f"claims[{index}]"
        if len(designs) == 1:
            claim.setdefault("part", next(iter(designs)))
        if claim.get("part") not in designs:
            hint = suggestion(claim.get("part", ""), designs)
            raise InputError(f"{at}.part: must name a part of the study; {hint}")
        design = designs[claim["part"]]
        for key, names in (("method", [claim["method"]]), ("versus", claim["versus"])):
            for name in set(names) - set(design["methods"]):
                hint = suggestion(name, design["methods"])
                raise InputError(f"{at}.{key}: {claim['part']} does not run {name}; {hint}")
        if claim["method"] in claim["versus"]:
            raise InputError(f"{at}.versus: holds {claim['method']}, the method itself")
        claim["train_sizes"] = sorted(claim.get("train_sizes", design["train_sizes"]))
        for size in set(claim["train_sizes"]) - set(design["train_sizes"]):
            raise InputError(f"{at}.train_sizes: {claim['part']} does not train on {size}")
    return completed
