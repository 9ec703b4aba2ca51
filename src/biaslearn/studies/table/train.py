"""One batch: a method tuned and trained on one split, and its predictions for the test rows."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import lru_cache
from typing import Any

import numpy as np

from biaslearn.data.encoding import Encoder
from biaslearn.errors import MethodFailedError
from biaslearn.files import Arrays
from biaslearn.seeds import seed_at
from biaslearn.studies.table import held_out_tasks, relations
from biaslearn.studies.table.source import Source, Variant, source_of
from biaslearn.tabular import learners
from biaslearn.tabular.budget import Budget
from biaslearn.tabular.encoding import examples_of
from biaslearn.tabular.examples import Examples
from biaslearn.tabular.metrics import METRICS
from biaslearn.tabular.models import predict_examples
from biaslearn.tabular.saving import json_array, to_arrays
from biaslearn.tabular.tuning import tune


def train_batch(
    settings: Mapping[str, Any], needs: Sequence[Arrays], config: Mapping[str, Any]
) -> Arrays:
    work = relations.function_of(settings["relation"]) if "relation" in settings else fit_batch
    if held_out_tasks.KEY in settings:
        work = held_out_tasks.compute
    try:
        return work(source_of(config, settings["design"]), settings)
    except MethodFailedError as error:
        return {"score": np.full(2, np.inf), "failure": json_array(str(error))}


def run_scores(settings: Mapping[str, Any], arrays: Arrays) -> dict[str, list[Any]]:
    """One row: the validation score of the method's best candidate. A relation has no score."""
    stage = settings.get(held_out_tasks.KEY, ())
    return {
        "method": [settings.get("method") or settings["relation"]],
        "variant": [" as ".join(settings.get("variant", ())) or " ".join(map(str, stage))],
        "split": [settings.get("split", np.nan)],
        "validation_loss": [arrays["score"][0] if "score" in arrays else np.nan],
    }


@lru_cache(maxsize=2)
def prepared(
    source: Source, variant: Variant, split: int, metric: str, inner_folds: int
) -> tuple[Examples, np.ndarray, Examples]:
    """The training examples, their inner folds, and the test examples with their labels hidden."""
    problem, rows = source.problem(variant), source.splits[split].train
    layout, encoder = source.layout(METRICS[metric], variant), Encoder.fit(problem.features, rows)
    train = examples_of(problem, rows, layout, encoder)
    folds = source.protocol.inner_folds(rows, inner_folds, split)[train.row]
    test = examples_of(*source.test_rows(split, variant), layout, encoder).judged()
    return train, folds, replace(test, targets=np.full(len(test), np.nan))


def fit_batch(source: Source, settings: Mapping[str, Any]) -> Arrays:
    """Predictions are [judged examples, layout.width], in the order that `prepared` gives.

    `held_out` covers the training examples. With `keep_candidates`, `candidates_validation` covers
    those of inner fold 0, which no candidate trained on.
    """
    budget, split, name = Budget(**settings["budget"]), settings["split"], settings["method"]
    variant, metric = tuple(settings["variant"]), settings["metric"]
    train, folds, test = prepared(source, variant, split, metric, budget.inner_folds)
    seed = seed_at(source.design["seed"], split, name)
    saves = split == source.final and not variant
    tuned = tune(learners.get(name), train, folds, METRICS[metric], budget, seed, is_saved=saves)
    if tuned is None:
        return {"score": np.full(2, np.inf)}

    arrays: Arrays = {
        "score": np.array(tuned.score),
        "settings": json_array(tuned.settings),
        "held_out": tuned.held_out,
        "test": predict_examples(tuned.model, test),
        **(to_arrays(tuned.model, "model") if saves else {}),
        **(to_arrays(tuned.by_fold, "by_fold") if saves else {}),
    }
    if not np.isfinite(arrays["test"]).all():
        arrays["score"][:] = np.inf
    if settings["keep_candidates"]:
        models = [one.model for one in tuned.candidates]
        arrays["candidates"] = json_array([one.settings for one in tuned.candidates])
        for key, examples in (("validation", train.where(folds == 0).judged()), ("test", test)):
            arrays[f"candidates_{key}"] = np.array([predict_examples(m, examples) for m in models])
        for index, model in enumerate(models if saves else []):
            arrays |= to_arrays(model, f"candidate_{index}")
    return arrays
