"""The claims that a study file states, each of the form: error < factor × another's + margin."""

from collections.abc import Mapping, Sequence
from typing import Any

from biaslearn import schemas
from biaslearn.errors import InputError
from biaslearn.messages import suggestion
from biaslearn.pipeline import bundle
from biaslearn.pipeline.kinds import Config

Hypothesis = Mapping[str, Any]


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
