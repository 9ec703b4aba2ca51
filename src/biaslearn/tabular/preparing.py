"""Steps around any learner, which prepare its examples and turn its outputs into predictions.

In order, they take out the exposure of counts, draw in long tails, and put effects in place of the
codes of a category. A candidate's *form* is the part of its settings that chooses among the
optional ones, such as `{"tails": "smooth", "link": "log"}`.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from biaslearn.errors import InputError
from biaslearn.seeds import rng_at
from biaslearn.selection import Settings
from biaslearn.tabular.budget import Budget, product, thinned
from biaslearn.tabular.counts import Counts, count_tasks, links_to_try
from biaslearn.tabular.examples import Examples
from biaslearn.tabular.learners.base import FORM_KEYS, Fitted, Learner
from biaslearn.tabular.learners.means import task_means
from biaslearn.tabular.levels import cross_fitted_effects
from biaslearn.tabular.models import Model, ModelStep, prepared
from biaslearn.tabular.tails import Tails


def form_of(settings: Settings) -> tuple[str | None, ...]:
    return tuple(settings.get(key) for key in FORM_KEYS)


@dataclass(frozen=True, eq=False)
class Preparation:
    """A learner with the steps that suit `examples`, which are all that it will be tuned on."""

    learner: Learner
    examples: Examples

    @cached_property
    def _tails(self) -> Tails:
        return Tails.of(self.examples.inputs[:, : self.examples.n_plain])

    def candidates(self, train: Examples, budget: Budget) -> list[Settings]:
        """The learner's candidates within the budget, in each form that is worth trying."""
        choices = {}
        if self.learner.has_log_link and "log" in (links := links_to_try(self.examples)):
            choices["link"] = links
        if self.learner.sensitive_to_tails and len(self._tails.columns):
            choices["tails"] = ["raw", "smooth"]
        grid: dict[str, Settings] = {}
        for form in product(**choices):
            _, prepared_train = self._first_steps(train, form)
            own = self.learner.candidates(prepared_train, budget)
            for one in (
                thinned(own, budget.candidates) if self.learner.candidates_share_work else own
            ):
                grid.setdefault(repr(merged := {**form, **one}), merged)
        found = list(grid.values())
        return found if self.learner.candidates_share_work else thinned(found, budget.candidates)

    def fit(
        self,
        train: Examples,
        validation: Examples,
        candidates: Sequence[Settings],
        budget: Budget,
        seed: int,
    ) -> list[Fitted | None]:
        """As `Learner.fit`."""
        fitted: dict[int, Fitted | None] = {}
        for form in dict.fromkeys(map(form_of, candidates)):
            alike = {i: one for i, one in enumerate(candidates) if form_of(one) == form}
            found = self._fit_form(train, validation, list(alike.values()), budget, seed)
            fitted |= zip(alike, found, strict=True)
        return [fitted[index] for index in range(len(candidates))]

    def means(self, train: Examples) -> Model:
        """Each task's mean, for a task that has nothing else to learn from."""
        steps, train = self._first_steps(train, {})
        return prepared(task_means(train), steps)

    def _fit_form(
        self,
        train: Examples,
        validation: Examples,
        alike: list[Settings],
        budget: Budget,
        seed: int,
    ) -> list[Fitted | None]:
        steps, train = self._first_steps(train, alike[0])
        if train.input_kinds.n_codes and not self.learner.reads_codes(train):
            shares = self.learner.side == "sharing"
            recoding, train = cross_fitted_effects(train, shares, rng_at(seed, "levels"))
            steps.append(recoding)
        for step in steps:
            validation = step.examples(validation)
        if not self.learner.uses_weights:
            train = replace(train, weights=None)
        found = self.learner.fit(train, validation, alike, budget, seed)
        return [one and replace(one, model=prepared(one.model, steps)) for one in found]

    def _first_steps(self, train: Examples, form: Settings) -> tuple[list[ModelStep], Examples]:
        """The steps of a form that need no fitting of their own, and `train` after them."""
        steps: list[ModelStep] = []
        if counts := self._log_counts if form.get("link") == "log" else self._counts:
            steps.append(counts)
        if form.get("tails") == "smooth":
            steps.append(self._tails)
        for step in steps:
            train = step.examples(train)
        return steps, train

    @cached_property
    def _counts(self) -> Counts | None:
        return Counts.of(self.examples)

    @cached_property
    def _log_counts(self) -> Counts | None:
        is_count = count_tasks(self.examples)[np.flatnonzero(self.examples.counts)]
        if not (self.learner.has_log_link and is_count.all()):
            raise InputError("settings: the log link needs counts, and a linear or boosting method")
        return Counts.of(self.examples, log_link=True)
