"""A study of the paper's design, as one part of a larger study."""

from biaslearn.boolean import checks
from biaslearn.errors import InputError
from biaslearn.study import bundle, schema
from biaslearn.study.config import merged, read
from biaslearn.study.kinds import Config


def complete_design(at: str, *changes: Config, least_combinations: int = 2) -> Config:
    """The paper's study with these changes, in turn. `at` is the key to blame for a fault."""
    design = read(bundle.studies()["paper"])
    design = {key: design[key] for key in design.keys() & schema.bundled("boolean")["properties"]}
    for change in changes:
        design = merged(design, change)
    try:
        checked = schema.checked(design, schema.bundled("boolean"))
        return dict(sorted(checks.complete(checked, least_combinations).items()))
    except InputError as error:
        raise InputError(f"{at}.{error}") from None
