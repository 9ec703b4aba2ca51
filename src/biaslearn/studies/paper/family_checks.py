"""Checks a study's family of tasks before anything is trained."""

from biaslearn import families
from biaslearn.errors import InputError, say
from biaslearn.families.drawing import check_repeatable
from biaslearn.pipeline import bundle
from biaslearn.pipeline.config import read
from biaslearn.pipeline.kinds import Config
from biaslearn.studies.paper.tasks import boolean_functions, table_path, tasks_of

# Each job holds all of a study's labels and inputs in memory.
MAX_LABELS = 100_000_000


def with_family(config: Config) -> Config:
    """The config with its `task_kind`, and with what a table says of its targets."""
    if config["family"] == families.BOOLEAN:
        _check_boolean(config)
    elif config["n_families"] > 1:
        raise InputError("n_families: only the family boolean can be dealt into several")
    if isinstance(config["family"], dict):
        return _with_table(config)
    try:
        family = families.get(config["family"])
    except InputError as error:
        raise InputError(f"family: {error}") from None
    _check_size(config)
    tasks = tasks_of(config)
    if config["family"] != families.BOOLEAN:
        check_repeatable(family, tasks.sampling, tasks.examples)
    if config["task_kind"] not in (None, family.kind):
        raise InputError(f"task_kind: {config['family']} is {family.kind}; leave this key out")
    return config | {"task_kind": family.kind}


def _check_size(config: Config) -> None:
    if config["n_functions"] * tasks_of(config).sampling.n_rows > MAX_LABELS:
        raise InputError(
            f"n_functions: times the rows of all data sets is above the limit of {MAX_LABELS:,}"
        )


def _check_boolean(config: Config) -> None:
    family, sampling = boolean_functions(config), tasks_of(config).sampling
    if not family.min_ones < family.max_ones <= family.n_bits:
        raise InputError("max_ones: must be above min_ones and at most n_bits")
    if sampling.n_functions > family.n_possible_functions:
        raise InputError(
            f"n_functions: there are only {family.n_possible_functions} such functions"
        )
    if family.n_families > sampling.n_functions:
        raise InputError(f"n_families: is above n_functions, {sampling.n_functions}")
    if sampling.n_rows > family.n_possible_inputs:
        raise InputError(
            f"n_datasets: {sampling.n_datasets} disjoint sets of n_test + n_validation + n_train = "
            f"{sampling.dataset_size} need more than the {family.n_possible_inputs} inputs that "
            "exist"
        )


def _with_table(config: Config) -> Config:
    from biaslearn.families import table

    problem = table.read(table_path(config), config["family"], config["task_kind"])
    targets, n_tasks = [task.name for task in problem.tasks], config["n_functions"]
    # A study file that leaves this key out has the paper's value, and means all of its targets.
    if n_tasks == read(bundle.studies()["paper"])["n_functions"]:
        n_tasks = len(targets)
    if n_tasks > len(targets):
        raise InputError(f"n_functions: is {n_tasks}, but family has {len(targets)} targets")
    family = config["family"] | {"targets": targets}
    config = config | {"family": family, "n_functions": n_tasks, "task_kind": problem.kind}
    _check_size(config)
    for note in problem.notes:
        say(f"note: {note}")
    for warning in [*problem.warnings, *table.scale_warnings(tasks_of(config).examples)]:
        say(f"warning: {warning}")
    return config
