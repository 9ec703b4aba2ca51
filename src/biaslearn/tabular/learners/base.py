"""The interface of anything that `compare` can try."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np

from biaslearn.selection import Settings
from biaslearn.tabular.budget import Budget
from biaslearn.tabular.examples import Examples, Layout
from biaslearn.tabular.growing import usual_tried
from biaslearn.tabular.models import Model

Side = Literal["separate", "sharing", "control"]
# The settings that choose among the steps of preparing.py.
FORM_KEYS = ("tails", "link")
# Pooling a wide table copies its rows once for each task.
MAX_POOLED_CELLS = 200_000_000


@dataclass(frozen=True, eq=False)
class Fitted:
    """A trained candidate.

    Attributes:
        settings: the candidate's, with whatever validation has decided, such as when to stop.
            Given to `fit` as a candidate, they train the same again without validation labels.
        learned: of a way of sharing, the arrays that gave the nets' weights.
    """

    model: Model
    settings: Settings
    learned: Mapping[str, Any] = field(default_factory=dict)


class Learner:
    """A method with its grid and its cost. A new one is a subclass in a file of this folder.

    Attributes:
        summary: what it is, in a phrase for the report.
        side: which procedure it belongs to. A separate learner is given only the judged tasks,
            and must be able to train any subset of them.
        family: its kind of model, which has the same name on both sides.
        job: in a long comparison, learners with the same label share their processes.
        uses_weights: it heeds `Examples.weights`. If not, it is skipped where rows have weights.
        sensitive_to_tails: a few large inputs can decide its fit, as they cannot a tree's. Where
            an input has a long tail, it is also tried with that tail drawn in.
        has_log_link: it fits counts by Poisson regression when `Layout.log_link` asks for that.
        candidates_share_work: more candidates cost little more, so each form gets all of them.
    """

    name: str
    summary: str
    side: Side
    family: str = "other"
    job: str = "baselines"
    uses_weights: bool = False
    sensitive_to_tails: bool = False
    has_log_link: bool = False
    candidates_share_work: bool = False

    def weights_skip_reason(self, weights: np.ndarray | None) -> str | None:
        return None if weights is None or self.uses_weights else "it cannot use row weights"

    def skip_reason(self, layout: Layout, counts: Sequence[int], budget: Budget) -> str | None:
        """Why it cannot apply to tasks with these numbers of labelled rows, if it cannot."""
        return None

    def seconds(
        self, layout: Layout, counts: Sequence[int], budget: Budget, is_saved: bool
    ) -> float:
        """About the CPU seconds of tuning and training on tasks with these numbers of rows.

        The unit is that of `Batch.seconds`, and being off by a factor of two does no harm. A
        learner that states no cost is assumed to cost as much as a library's forest.
        """
        fits = len(counts) if self.side == "separate" else 1
        return 3 * forest_seconds(sum(counts), budget) + 0.3 * fits

    def batch_seconds(
        self, layout: Layout, counts: Sequence[int], budget: Budget, is_saved: bool
    ) -> float:
        """`seconds` for the tasks that it is given, plus what is spent around any fit."""
        if self.side != "sharing" and layout.main is not None:
            counts = counts[layout.main : layout.main + 1] or [1]
        around = 0.01 + 4e-4 * len(counts) + 2e-4 * budget.inputs
        return around + self.seconds(layout, counts, budget, is_saved)

    def reads_codes(self, train: Examples) -> bool:
        """Whether it learns the effects of a large category's levels itself; see levels.py."""
        return False

    def candidates(self, train: Examples, budget: Budget) -> Sequence[Settings]:
        """Settings to try, as JSON values; they are thinned to the budget afterwards."""
        return [{}]

    def further_candidates(
        self, tried: Sequence[Settings], losses: Sequence[float]
    ) -> list[Settings]:
        """Any that are worth trying beyond the grid, given each one's validation loss."""
        return []

    def fit(
        self,
        train: Examples,
        validation: Examples,
        candidates: Sequence[Settings],
        budget: Budget,
        seed: int,
    ) -> Sequence[Fitted | None]:
        """Train each candidate. A learner that can share work between them overrides this."""
        return [self.fit_one(train, validation, one, budget, seed) for one in candidates]

    def fit_one(
        self, train: Examples, validation: Examples, settings: Settings, budget: Budget, seed: int
    ) -> Fitted | None:
        """Train one candidate; None if it failed. Any task may have no examples."""
        raise NotImplementedError

    def final_settings(self, settings: Settings, is_saved: bool) -> Settings | None:
        """Those with which to train once more, on all rows; None to average the inner folds' fits.

        A model that `is_saved` is trained only once in a comparison, so it may cost more.
        """
        return None

    def memorises(self, settings: Settings) -> bool:
        """Whether this candidate predicts from the nearest rows, so that each row counts."""
        return False

    def tunes_itself(self, settings: Settings) -> bool:
        """Whether this candidate chooses its own setting, as ridge does by leave-one-out.

        It must be the first candidate. Another replaces it only on clear evidence.
        """
        return False

    def classes(self) -> list[type]:
        """The classes whose source decides its results."""
        return [type(self)]

    def files(self) -> list[str]:
        """Any further files that do."""
        return []

    def identity(self) -> Mapping[str, Any]:
        """Whatever else does, such as the kernel that trains it, or an estimator's parameters."""
        return {}


class RefittingLearner(Learner):
    """One that reads no validation label while it trains, and so can end on all rows."""

    uses_weights = True
    candidates_share_work = True

    def final_settings(self, settings: Settings, is_saved: bool) -> Settings | None:
        return settings


def forest_seconds(examples: int, budget: Budget) -> float:
    """The cost of growing a forest on each inner fold."""
    per_tree = 1e-6 * examples * (1.5 + 0.22 * usual_tried(budget.inputs))
    return per_tree * budget.trees * budget.inner_folds / 3


def grouped(candidates: Sequence[Settings], free: str) -> list[dict[int, Settings]]:
    """The candidates by index, in groups that differ only in the setting `free`."""
    groups: dict[str, dict[int, Settings]] = {}
    for index, one in enumerate(candidates):
        groups.setdefault(repr({**one, free: None}), {})[index] = one
    return list(groups.values())


def pooling_skip_reason(layout: Layout) -> str | None:
    """Why one model with one output cannot serve all of these tasks."""
    if len(set(layout.classes)) > 1:
        return "the targets are of different kinds, so one output cannot serve them all"
    if layout.wide and layout.main is not None:
        return "the extra columns are not the main one, so their labels cannot be pooled with it"
    return None
