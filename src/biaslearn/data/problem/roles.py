"""The headers that the user's options name, and the role of each."""

from dataclasses import dataclass

from biaslearn.data.options import ProblemOptions
from biaslearn.data.reading import Table
from biaslearn.data.reading.spelling import fold
from biaslearn.errors import InputError
from biaslearn.messages import shown

KINDS = ("regression", "count", "binary", "multiclass")


@dataclass(frozen=True)
class Roles:
    """The options' columns, spelt as the table spells them."""

    task: str | None
    targets: list[str]
    group: str | None
    time: str | None
    drop: list[str]
    types: dict[str, str]
    kinds: dict[str, str]
    weight: str | None = None
    exposure: str | None = None

    @property
    def not_features(self) -> set[str | None]:
        return {self.task, self.group, self.weight, *self.targets, *self.drop}


def roles_in(table: Table, options: ProblemOptions) -> Roles:
    task, target, group, time, weight = (
        None if name is None else table.find(name)
        for name in (options.task, options.target, options.group, options.time, options.weight)
    )
    exposure = None if options.exposure is None else table.find(options.exposure)
    targets = [target] if target else _headers(table, options.targets)
    if not targets:
        raise InputError("--targets names no column")
    drop = _headers(table, options.drop)
    categorical, numeric = _headers(table, options.categorical), _headers(table, options.numeric)
    for first, these, second, those in (
        ("a target", targets, "--task", [task]),
        ("a target", targets, "--group", [group]),
        ("a target", targets, "--time", [time]),
        ("a target", targets, "--weight", [weight]),
        ("a target", targets, "in --drop", drop),
        ("--exposure", [exposure], "a target", targets),
        ("--exposure", [exposure], "--task, --group or --weight", [task, group, weight]),
        ("--exposure", [exposure], "in --drop or --categorical", [*drop, *categorical]),
        ("--task", [task], "--weight", [weight]),
        ("--task", [task], "in --drop", drop),
        ("--task", [task], "--group (no task would have rows on both sides of a split)", [group]),
        ("--task", [task], "--time", [time]),
        ("--categorical", categorical, "--numeric", numeric),
    ):
        if both := [name for name in these if name is not None and name in those]:
            raise InputError(f"column {shown(both[0])} cannot be both {first} and {second}")
    types = dict.fromkeys(categorical, "categorical") | dict.fromkeys(numeric, "numeric")
    kinds = _kinds(table, options.kind, targets)
    if exposure is not None:
        types[exposure], kinds = "numeric", dict.fromkeys(targets, "count") | kinds
        if others := [name for name, kind in kinds.items() if kind != "count"]:
            raise InputError(
                f"--exposure: is for counts, but --kind makes {shown(others[0])} {kinds[others[0]]}"
            )
    return Roles(task, targets, group, time, drop, types, kinds, weight, exposure)


def _headers(table: Table, entries: tuple[str, ...]) -> list[str]:
    # A header may hold a comma, so an entry is split only if it is not a header as it stands.
    names = [
        part for entry in entries for part in ([entry] if table.has(entry) else entry.split(","))
    ]
    return list(dict.fromkeys(table.find(name) for name in names if name.strip()))


def _kinds(table: Table, entries: tuple[str, ...], targets: list[str]) -> dict[str, str]:
    for_all: dict[str, str] = {}
    for_one: dict[str, str] = {}
    for entry in entries:
        name, _, kind = entry.rpartition("=")
        if fold(kind) not in KINDS:
            raise InputError(
                f"--kind {shown(kind)}: must be regression, count, binary or multiclass"
            )
        if not name:
            for_all = dict.fromkeys(targets, fold(kind))
        elif table.find(name) in targets:
            for_one[table.find(name)] = fold(kind)
        else:
            raise InputError(f"--kind {shown(entry)}: column {shown(name)} is not a target")
    return for_all | for_one
