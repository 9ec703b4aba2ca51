"""A study of the paper's design, as one part of a larger study."""

from biaslearn import schemas
from biaslearn.errors import InputError
from biaslearn.families import BOOLEAN
from biaslearn.pipeline import bundle
from biaslearn.pipeline.config import merged, read
from biaslearn.pipeline.kinds import Config
from biaslearn.studies.paper import checks
from biaslearn.studies.paper.tasks import data_folders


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
