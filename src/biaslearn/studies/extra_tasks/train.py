"""One trial: every arm is tuned on validation rows, and only then scored on the test rows."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from scipy.stats import mannwhitneyu

from biaslearn.errors import InputError
from biaslearn.files import Arrays
from biaslearn.methods.base import Settings
from biaslearn.seeds import rng_at, seed_at
from biaslearn.studies.common.trials import as_records, check_unchanged, scores_at
from biaslearn.studies.extra_tasks.fitting import (
    TrainedCandidate,
    best_of,
    candidates_of,
    source_settings,
    tuned_settings,
)
from biaslearn.studies.extra_tasks.systems import system_of
from biaslearn.studies.extra_tasks.systems.base import Arm, System
from biaslearn.training.paths import schedule_of

SETTINGS = ["hidden", "decay", "penalty", "extra_weight"]


def _one_minus_auc(targets: np.ndarray, predicted: np.ndarray) -> float:
    positives, negatives = predicted[targets == 1], predicted[targets == 0]
    if not len(positives) or not len(negatives):
        raise InputError("the test rows of a trial hold only one class; it takes more of them")
    wins = mannwhitneyu(positives.astype(float), negatives, method="asymptotic").statistic
    return 1 - wins / (len(positives) * len(negatives))


_METRICS: dict[str, Callable[[np.ndarray, np.ndarray], Any]] = {
    "error_rate": lambda targets, p: np.mean((p > 0.5) != targets),
    "nmse": lambda targets, values: np.mean((values - targets) ** 2),
    "log_loss": lambda targets, p: -np.mean(np.log(np.maximum(np.where(targets, p, 1 - p), 1e-9))),
    "one_minus_auc": _one_minus_auc,
}


def train_batch(settings: Settings, needs: Sequence[Arrays], config: Settings) -> Arrays:
    whole = {**settings, "data_dir": config["data_dir"]}
    system = system_of(whole)
    check_unchanged(config["data_dir"], settings["data_identity"], system.data_identity(whole))
    return run_trial(system, whole)


def run_scores(settings: Settings, arrays: Arrays) -> dict[str, Any]:
    return located(settings, arrays["tried"])


def located(settings: Settings, records: np.ndarray) -> dict[str, Any]:
    """The columns of a batch's records, with the batch's coordinates."""
    sized = {"train_rows": settings["train_rows"]} if settings["system"] == "peaks" else {}
    protocol = "source" if "source" in settings else "tuned"
    return scores_at(settings, ("level", "trial"), records) | sized | {"protocol": protocol}


def trained(name: str, arm: Arm, config: Settings) -> list[list[TrainedCandidate]]:
    """An arm's candidates under the protocol of a batch, whose settings are `config`."""
    if "source" in config:
        settings = source_settings(arm, config["source"])
    else:
        settings = tuned_settings(arm, config["grid"])
    seed = seed_at(config["seed"], config["trial"], name)
    return candidates_of(arm, settings, schedule_of(config["training"]), seed)


def run_trial(system: System, config: Settings) -> Arrays:
    """`config` is a batch's settings: the study's keys, with one `level` and one `trial`."""
    seed, trial = config["seed"], config["trial"]
    arms = system.arms(dict(config), config["level"], trial, rng_at(seed, trial))
    scores, tried, models = [], [], {}
    for name, arm in arms.items():
        units = trained(name, arm, config)
        tried += [_described(name, one) for unit in units for one in unit]
        chosen = [best_of(unit, "source" if "source" in config else "training") for unit in units]
        models[name] = chosen[0].model
        for position, index in enumerate(arm.judged):
            best = chosen[position if len(chosen) > 1 else 0]
            output = 0 if arm.sharing == "alone" else index
            test = arm.sample.test[index]
            error = _METRICS[system.metric](test.targets, best.model.predict(test, output))
            scores.append(
                {"task": arm.sample.names[index], "error": error} | _described(name, best)
            )
    return {"scores": as_records(scores), "tried": as_records(tried), **system.extras(arms, models)}


def _described(arm: str, candidate: TrainedCandidate) -> dict[str, Any]:
    return {
        "method": arm,
        **{key: float(candidate.settings.get(key, np.nan)) for key in SETTINGS},
        "best_epoch": float(candidate.best_epoch),
        "capped": float(candidate.capped),
        "validation_loss": candidate.score[1],
    }
