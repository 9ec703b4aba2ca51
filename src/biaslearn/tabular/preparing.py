"""Steps around any learner, which prepare its examples and turn its outputs into predictions.

Some steps are optional. A candidate's *form* is the part of its settings that says which of them it
takes, such as `{"tails": "smooth"}`.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from biaslearn.selection import Settings
from biaslearn.tabular.budget import Budget, product, thinned
from biaslearn.tabular.examples import Examples
from biaslearn.tabular.learners.base import FORM_KEYS, Fitted, Learner
from biaslearn.tabular.models import Model, predict_examples
from biaslearn.tabular.tails import Tails


def form_of(settings: Settings) -> tuple[str | None, ...]:
    return tuple(settings.get(key) for key in FORM_KEYS)


@dataclass(frozen=True, eq=False)
class Prepared:
    """A model that was trained on prepared examples, as a model of the encoder's inputs."""

    model: Model
    tails: Tails

    def predict(self, inputs: np.ndarray, task: int) -> np.ndarray:
        return self.model.predict(self.tails.smoothed(inputs), task)

    def predict_examples(self, examples: Examples) -> np.ndarray:
        return predict_examples(self.model, self.examples(examples))

    def examples(self, given: Examples) -> Examples:
        """As the inner model sees them."""
        return replace(given, inputs=self.tails.smoothed(given.inputs))


@dataclass(frozen=True, eq=False)
class Preparation:
    """A learner with the steps that suit `examples`, which are all that it will be tuned on."""

    learner: Learner
    examples: Examples

    @cached_property
    def _tails(self) -> Tails:
        return Tails.of(self.examples.inputs)

    def candidates(self, train: Examples, budget: Budget) -> list[Settings]:
        """The learner's candidates within the budget, in each form that is worth trying."""
        choices = {}
        if self.learner.sensitive_to_tails and len(self._tails.columns):
            choices["tails"] = ["raw", "smooth"]
        own = self.learner.candidates(train, budget)
        if self.learner.candidates_share_work:
            own = thinned(own, budget.candidates)
        merged = (form | dict(one) for form in map(dict, product(**choices)) for one in own)
        grid: list[Settings] = list({repr(one): one for one in merged}.values())
        return grid if self.learner.candidates_share_work else thinned(grid, budget.candidates)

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

    def _fit_form(
        self,
        train: Examples,
        validation: Examples,
        alike: list[Settings],
        budget: Budget,
        seed: int,
    ) -> Sequence[Fitted | None]:
        if alike[0].get("tails") != "smooth":
            return self.learner.fit(train, validation, alike, budget, seed)
        parts = (
            replace(one, inputs=self._tails.smoothed(one.inputs)) for one in (train, validation)
        )
        found = self.learner.fit(next(parts), next(parts), alike, budget, seed)
        return [one and replace(one, model=Prepared(one.model, self._tails)) for one in found]
