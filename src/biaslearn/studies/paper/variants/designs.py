"""A study of the paper's design, as one part of a larger study."""

from biaslearn import schemas
from biaslearn.errors import InputError
from biaslearn.pipeline import bundle
from biaslearn.pipeline.config import merged, read
from biaslearn.pipeline.kinds import Config
from biaslearn.studies.paper import checks


def complete_design(at: str, *changes: Config, min_combinations: int = 2) -> Config:
    """The paper's study with these changes, in turn. `at` is the key to blame for a fault."""
    design = read(bundle.studies()["paper"])
    design = {key: design[key] for key in design.keys() & bundle.schema("boolean")["properties"]}
    for change in changes:
        design = merged(design, change)
    try:
        checked = schemas.checked(design, bundle.schema("boolean"))
        return dict(sorted(checks.complete(checked, min_combinations).items()))
    except InputError as error:
        raise InputError(f"{at}.{error}") from None
