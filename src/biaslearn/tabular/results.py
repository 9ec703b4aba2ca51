"""What one method gives on one split, and its form in a stored batch."""

from dataclasses import dataclass

import numpy as np

from biaslearn.files import Arrays
from biaslearn.selection import Score, Settings
from biaslearn.tabular.models import Model
from biaslearn.tabular.saving import from_arrays, json_array, json_of, to_arrays

DIVERGED = "its training diverged"


@dataclass(frozen=True, eq=False)
class KeptCandidate:
    """One setting of a method, trained without inner fold 0. `validation` predicts that fold."""

    settings: Settings
    validation: np.ndarray
    test: np.ndarray
    model: Model | None = None


@dataclass(frozen=True, eq=False)
class Result:
    """A method or a blend on one split. Predictions are [judged examples, layout.width].

    Attributes:
        score: in validation; lower is better.
        held_out: for each training example, the prediction of a fit that did not train on it.
        test: the predictions for the test rows.
        model: only where it may be saved, as are the models in `by_fold` and `candidates`.
        by_fold: the model as trained without each inner fold in turn.
        candidates: every setting that was tried, on request.
    """

    score: Score
    settings: Settings
    held_out: np.ndarray
    test: np.ndarray
    model: Model | None = None
    by_fold: tuple[Model, ...] = ()
    candidates: tuple[KeptCandidate, ...] = ()

    def to_arrays(self) -> Arrays:
        arrays = {
            "score": np.array(self.score),
            "settings": json_array(self.settings),
            "held_out": self.held_out,
            "test": self.test,
        }
        if self.model is not None:
            arrays |= to_arrays(self.model, "model")
        if self.by_fold:
            arrays |= to_arrays(self.by_fold, "by_fold")
        if self.candidates:
            arrays["candidates"] = json_array([one.settings for one in self.candidates])
            arrays["candidates_validation"] = np.array([one.validation for one in self.candidates])
            arrays["candidates_test"] = np.array([one.test for one in self.candidates])
        for index, candidate in enumerate(self.candidates):
            if candidate.model is not None:
                arrays |= to_arrays(candidate.model, f"candidate_{index}")
        return arrays


@dataclass(frozen=True)
class Failure:
    """A method that could not be trained on a split."""

    reason: str = DIVERGED

    def to_arrays(self) -> Arrays:
        return {"score": np.full(2, np.inf), "failure": json_array(self.reason)}


def result_from(arrays: Arrays) -> Result | Failure:
    if "failure" in arrays:
        return Failure(json_of(arrays["failure"]))

    def model(name: str) -> Model | None:
        return from_arrays(arrays, name) if name in arrays else None

    candidates = tuple(
        KeptCandidate(
            settings,
            arrays["candidates_validation"][index],
            arrays["candidates_test"][index],
            model(f"candidate_{index}"),
        )
        for index, settings in enumerate(
            json_of(arrays["candidates"]) if "candidates" in arrays else []
        )
    )
    return Result(
        score=tuple(arrays["score"].tolist()),
        settings=json_of(arrays["settings"]),
        held_out=arrays["held_out"],
        test=arrays["test"],
        model=model("model"),
        by_fold=from_arrays(arrays, "by_fold") if "by_fold" in arrays else (),
        candidates=candidates,
    )
