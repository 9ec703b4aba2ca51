"""The fourth step: the method that each procedure takes on each split, by validation alone."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from biaslearn import selection
from biaslearn.pipeline.batches import Batch
from biaslearn.pipeline.store import Store
from biaslearn.seeds import rng_at
from biaslearn.selection import Score
from biaslearn.studies.table.evidence import ENSEMBLE, PROCEDURES, RECOMMENDED, variant_name
from biaslearn.studies.table.request import Request
from biaslearn.studies.table.source import AS_GIVEN, OTHER_ROLES, Variant
from biaslearn.studies.table.work import MethodWork, batches_of
from biaslearn.tabular import learners
from biaslearn.tabular.blending import (
    BLENDS,
    MIN_MEMBERS,
    Blend,
    Ensemble,
    blend,
    ensemble,
    mean_weights,
)
from biaslearn.tabular.encoding import without_inputs
from biaslearn.tabular.examples import Examples
from biaslearn.tabular.metrics import Metric
from biaslearn.tabular.results import Failure, Result, result_from


@dataclass(frozen=True, eq=False)
class Choice:
    """The result of each method and blend on one split, and which of them each procedure takes."""

    results: dict[str, Result]
    procedures: dict[str, str]

    @property
    def recommended(self) -> Result:
        return self.results[self.procedures[RECOMMENDED]]


@dataclass(frozen=True, eq=False)
class Choices:
    """All that validation decided.

    Attributes:
        procedures: for each tested split, the method that each procedure takes.
        predictions: for each method, procedure and variant, its predictions for each tested split.
        final: on the split that trains on every row. Its recommended model is saved.
        ensemble: on that split, if one was asked for.
        roles: the best role of each doubtful column.
        failed: why each method that could not be trained on some split is left out.
        untrained: the methods for which a time limit left no time.
    """

    procedures: list[dict[str, str]]
    predictions: dict[str, dict[int, np.ndarray]]
    final: Choice
    ensemble: Ensemble | None
    roles: dict[str, str]
    failed: dict[str, str]
    untrained: list[str]


def choose(request: Request, batches: Sequence[Batch], store: Store) -> Choices:
    source, trained = request.source, batches_of(MethodWork, batches)
    failed: dict[str, str] = {}
    for work, batch in trained:
        if isinstance(result := result_from(store.load(batch)), Failure):
            failed.setdefault(work.method, result.reason)
    by_split: dict[tuple[Variant, int], dict[str, Batch]] = defaultdict(dict)
    for work, batch in trained:
        # A method is judged on every split or on none.
        if work.method not in failed:
            by_split[work.variant, work.split][work.method] = batch

    choosers = {variant: _Chooser(request, variant) for variant in source.variants}
    procedures: list[dict[str, str]] = []
    predictions: dict[str, dict[int, np.ndarray]] = defaultdict(dict)

    def on_split(split: int) -> tuple[dict[Variant, Choice], Ensemble | None]:
        results = {variant: load_results(by_split[variant, split], store) for variant in choosers}
        choices = {
            variant: choosers[variant].choose(split, results[variant]) for variant in results
        }
        selected = choosers[AS_GIVEN].ensemble(split, results[AS_GIVEN])
        if split in source.tested:
            procedures.append(choices[AS_GIVEN].procedures)
            for name, tested in _test_predictions(choices, selected).items():
                predictions[name][split] = tested
        return choices, selected

    # Only one split's results are in memory at a time.
    for split in range(source.final):
        on_split(split)
    final, selected = on_split(source.final)
    accounted_for = {*final[AS_GIVEN].results, *failed, *request.skip_reasons()}
    return Choices(
        procedures=procedures,
        predictions=dict(predictions),
        final=final[AS_GIVEN],
        ensemble=selected,
        roles={column: _best_role(column, final) for column in source.doubtful},
        failed=failed,
        untrained=[one.name for one in request.methods if one.name not in accounted_for],
    )


class _Chooser:
    """Chooses on one variant's splits in turn, and remembers their validations for the last."""

    def __init__(self, request: Request, variant: Variant) -> None:
        self.request, self.variant = request, variant
        self.scores: dict[str, list[Score]] = defaultdict(list)
        self.weights: dict[str, list[Mapping[str, float]]] = defaultdict(list)

    def choose(self, split: int, results: dict[str, Result]) -> Choice:
        request, source = self.request, self.request.source
        blends = {}
        if request.options.blend:
            blends = blends_of(results, *self._training_labels(split), request.choosing_metric)
        for name, result in results.items():
            self.scores[name].append(result.score)
        for name, one in blends.items():
            self.scores[name].append(one.score)
            self.weights[name].append(one.weights)
        # On a small table, one validation depends on how its rows happened to be cut, so the saved
        # model is chosen on the mean of all. No tested split may do that, since its test rows are
        # the others' training rows. In time, only the latest validation resembles the future.
        if split == source.final and source.scheme == "cross_validation":
            results = {n: replace(one, score=self._mean_score(n)) for n, one in results.items()}
            blends = {
                name: Blend(mean_weights(self.weights[name]), one.held_out, self._mean_score(name))
                for name, one in blends.items()
            }
        return choice_among(results, blends)

    def ensemble(self, split: int, results: dict[str, Result]) -> Ensemble | None:
        if not self.request.options.ensemble:
            return None
        rng = rng_at(self.request.source.seed, split)
        return ensemble(results, *self._training_labels(split), self.request.metric, rng)

    def _mean_score(self, name: str) -> Score:
        return tuple(np.mean(self.scores[name], axis=0).tolist())

    def _training_labels(self, split: int) -> tuple[Examples, np.ndarray]:
        """The labels of a split's training rows, and the inner fold of each."""
        request, source = self.request, self.request.source
        rows, layout = source.splits[split].train, source.layout(request.metric, self.variant)
        train = without_inputs(source.problem(self.variant), rows, layout)
        return train, source.protocol.inner_folds(rows, request.inner_folds, split)[train.row]


def load_results(batches: Mapping[str, Batch], store: Store) -> dict[str, Result]:
    """Of the methods that could be trained, in the order in which their ties are broken."""
    loaded = {name: result_from(store.load(batch)) for name, batch in batches.items()}
    return {name: result for name, result in loaded.items() if isinstance(result, Result)}


def side_of(name: str) -> str:
    return BLENDS.get(name) or learners.get(name).side


def blends_of(
    results: Mapping[str, Result], train: Examples, folds: np.ndarray, metric: Metric
) -> dict[str, Blend]:
    """The blend of each side that was tried. To be fair, neither has one if either is too small."""
    members = {
        name: {method: one for method, one in results.items() if side_of(method) == side}
        for name, side in BLENDS.items()
    }
    if any(0 < len(own) < MIN_MEMBERS for own in members.values()):
        return {}
    return {name: blend(own, train, folds, metric) for name, own in members.items() if own}


def choice_among(results: Mapping[str, Result], blends: Mapping[str, Blend]) -> Choice:
    """Each procedure takes the best in validation, and of equals the simplest.

    A side is represented by its blend, unless one method has nearly all of the blend's weight. The
    best of several methods' scores is partly luck, and would displace a blend that predicts better.
    """
    every = {**results, **{name: one.assembled(results) for name, one in blends.items()}}
    blended = {BLENDS[name] for name, one in blends.items() if one.is_mix}
    sides = {name: side_of(name) for name in (*learners.names(), *BLENDS) if name in every}
    eligible = [name for name, side in sides.items() if (name in BLENDS) == (side in blended)]
    procedures = {}
    for procedure, allowed in PROCEDURES.items():
        names = [name for name in eligible if sides[name] in allowed]
        if (best := selection.choose([every[name].score for name in names])) is not None:
            procedures[procedure] = names[best]
    return Choice(every, procedures)


def _test_predictions(
    choices: Mapping[Variant, Choice], selected: Ensemble | None
) -> dict[str, np.ndarray]:
    given = choices[AS_GIVEN]
    found = {name: result.test for name, result in given.results.items()}
    found |= {procedure: found[name] for procedure, name in given.procedures.items()}
    for variant, choice in choices.items():
        if variant != AS_GIVEN:
            found[variant_name(*variant)] = choice.recommended.test
    return found | ({ENSEMBLE: selected.test} if selected else {})


def _best_role(column: str, final: Mapping[Variant, Choice]) -> str:
    """By validation on all rows; a tie goes to the role that asks least of the user."""
    variants = {role: (column, role) for role in OTHER_ROLES} | {"output": AS_GIVEN}
    scores = [final[variant].recommended.score for variant in variants.values()]
    return list(variants)[selection.choose(scores) or 0]
