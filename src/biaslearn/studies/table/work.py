"""What one batch is to compute. Its fields are the batch's `settings`.

`verify` matches a stored study's batches on those settings, so their keys cannot change.
"""

import json
from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass
from typing import Any, TypeVar

from biaslearn.pipeline.batches import Batch
from biaslearn.studies.table.source import Variant
from biaslearn.tabular.budget import Budget


@dataclass(frozen=True)
class Work:
    """`design` is that of the `Source`."""

    design: Mapping[str, Any]
    metric: str
    budget: Budget

    def settings(self) -> dict[str, Any]:
        return json.loads(json.dumps(asdict(self)))


@dataclass(frozen=True)
class MethodWork(Work):
    """Tune and train one method on one split."""

    variant: Variant
    split: int
    method: str
    keep_candidates: bool


@dataclass(frozen=True)
class NewTaskWork(Work):
    """Tune and train one method for `--new-tasks`; see `HeldOutTasks` for the stage and index."""

    new_tasks: tuple[str, int]
    method: str


@dataclass(frozen=True)
class SimilarityWork(Work):
    """Measure how alike these tasks are."""

    tasks: tuple[int, ...]
    relation: str = "similarity"


@dataclass(frozen=True)
class TransferWork(Work):
    """Learn one task on one split, with each of `tasks` as its helper."""

    tasks: tuple[int, ...]
    shuffles: int
    split: int
    helped: int
    relation: str = "transfer"


AnyWork = MethodWork | NewTaskWork | SimilarityWork | TransferWork
_W = TypeVar("_W", bound=Work)


def work_of(settings: Mapping[str, Any]) -> AnyWork:
    """The inverse of `Work.settings`."""
    [kind] = [one for one in AnyWork.__args__ if one.__dataclass_fields__.keys() == settings.keys()]
    fields = {key: tuple(one) if isinstance(one, list) else one for key, one in settings.items()}
    return kind(**fields | {"budget": Budget(**settings["budget"])})


def batches_of(kind: type[_W], batches: Iterable[Batch]) -> list[tuple[_W, Batch]]:
    """The batches that do this kind of work, each with its work."""
    pairs = ((work_of(batch.settings), batch) for batch in batches)
    return [(work, batch) for work, batch in pairs if isinstance(work, kind)]
