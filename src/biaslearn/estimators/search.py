"""`compare`'s tuning, with some settings fixed by the user."""

import json
import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from biaslearn.data.splits import stratified_folds
from biaslearn.errors import InputError
from biaslearn.methods.base import Settings
from biaslearn.tabular import learners
from biaslearn.tabular.budget import Budget, budget_for
from biaslearn.tabular.examples import Examples
from biaslearn.tabular.learners.base import FORM_KEYS, Fitted, Learner
from biaslearn.tabular.learners.net_training import network_for
from biaslearn.tabular.metrics import METRICS
from biaslearn.tabular.tuning import Tuned, tune


class _Pinned(Learner):
    def __init__(self, learner: Learner, pinned: Settings) -> None:
        self.learner, self.pinned, self.side = learner, pinned, learner.side
        self.uses_weights = learner.uses_weights
        self.sensitive_to_tails = learner.sensitive_to_tails
        self.candidates_share_work = learner.candidates_share_work

    def candidates(self, train: Examples, budget: Budget) -> Sequence[Settings]:
        candidates = self.learner.candidates(train, budget)
        if unknown := self.pinned.keys() - {*candidates[0], *FORM_KEYS}:
            raise InputError(
                f"settings: {self.learner.name} has no setting {', '.join(sorted(unknown))} "
                f"here; it has {', '.join(candidates[0])}"
            )
        merged = ({**one, **self.pinned} for one in candidates)
        distinct = {json.dumps(one, default=str): one for one in merged}.values()
        possible = [one for one in distinct if _has_valid_dimension(one, train, budget)]
        if not possible:
            raise InputError("settings: d must be from 1 to the number of weights in the net")
        return possible

    def fit(
        self,
        train: Examples,
        validation: Examples,
        candidates: Sequence[Settings],
        budget: Budget,
        seed: int,
    ) -> Sequence[Fitted | None]:
        return self.learner.fit(train, validation, candidates, budget, seed)

    def tunes_itself(self, settings: Settings) -> bool:
        return self.learner.tunes_itself(settings)

    def final_settings(self, settings: Settings, is_saved: bool) -> Settings | None:
        return self.learner.final_settings(settings, is_saved and not self.pinned)


def _has_valid_dimension(settings: Settings, train: Examples, budget: Budget) -> bool:
    if "d" not in settings:
        return True
    network = network_for(train.layout, budget.inputs, settings["hidden"])
    return 1 <= settings["d"] <= network.n_parameters


def search(
    method: str, examples: Examples, pinned: Settings, max_epochs: int | None, seed: int
) -> Tuned:
    layout, learner = examples.layout, learners.get(method)
    # Rounding the inputs up lets similar tables share compiled programs.
    budget = budget_for(len(examples), math.ceil(examples.inputs.shape[1] / 4) * 4, quick=True)
    budget = replace(budget, epochs=max_epochs or max(budget.epochs, 300))
    if "hidden" in pinned:
        budget = replace(budget, hidden=[pinned["hidden"]])
    if reason := learner.weights_skip_reason(examples.weights) or learner.skip_reason(
        layout, examples.counts.tolist(), budget
    ):
        raise InputError(f"method: {method} cannot be used, since {reason}")

    strata = np.full(len(examples.inputs), -1)
    first = examples.task == layout.judged[0] if layout.wide else slice(None)
    labels = examples.targets[first] if layout.classes[0] else 0
    strata[examples.row[first]] = examples.task[first] * layout.width + labels
    folds = stratified_folds(-strata, budget.inner_folds, np.random.default_rng(seed))
    metric = "log_loss" if layout.classes[0] else "nrmse" if layout.wide else "rmse"
    pinned_learner = _Pinned(learner, pinned)
    tuned = tune(
        pinned_learner, examples, folds[examples.row], METRICS[metric], budget, seed, is_saved=True
    )
    if tuned is None:
        raise InputError(f"method: the training of {method} diverged")
    return tuned
