"""One split of one data set: train the library, combine it, compress it, and score it all."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np

from biaslearn.algorithms.ensembles.calibration import Calibration
from biaslearn.algorithms.ensembles.metrics import OF_CLASSES
from biaslearn.algorithms.ensembles.mimic import TIMED_ROWS, seconds_a_call
from biaslearn.algorithms.ensembles.selection import Selection, select_ensemble
from biaslearn.algorithms.scikit import unconverged_allowed
from biaslearn.data.encoding import Encoder
from biaslearn.files import Arrays
from biaslearn.seeds import seed_at
from biaslearn.studies.common.trials import as_records, check_unchanged
from biaslearn.studies.ensembles.combining import combined
from biaslearn.studies.ensembles.compression import array_bytes, small_nets
from biaslearn.studies.ensembles.data import LabelledRows, file_digest, load, split
from biaslearn.studies.ensembles.libraries import (
    ModelGroup,
    large_library,
    predictions,
    small_library,
)
from biaslearn.studies.ensembles.tuning import cross_validated

COORDINATES = ("dataset", "repeat", "fold")


def train_batch(
    settings: Mapping[str, Any], needs: Sequence[Arrays], config: Mapping[str, Any]
) -> Arrays:
    name = settings["dataset"]
    check_unchanged(name, settings["file"], file_digest(name, config))
    return run_split(*split(load(name, config), settings), settings)


def run_scores(settings: Mapping[str, Any], arrays: Arrays) -> dict[str, Any]:
    """Each model of the library on the test fold, which no choice was made on."""
    by_metric = dict(zip(OF_CLASSES, arrays["model_scores"].T, strict=True))
    return {key: settings[key] for key in COORDINATES} | {"model": arrays["models"], **by_metric}


def run_split(
    train: LabelledRows, validation: LabelledRows, test: LabelledRows, settings: Mapping[str, Any]
) -> Arrays:
    seed = seed_at(*(settings[key] for key in ("seed", "dataset", "repeat", "fold"))) % 2**31
    encoder = Encoder.fit(train.features)
    known, held_out, new = (
        encoder.transform(part.features).astype(float) for part in (train, validation, test)
    )
    library = large_library if settings.get("library") == "large" else small_library
    with unconverged_allowed():
        fits = list(library(known, train.labels, seed))
    seen, unseen = np.hsplit(predictions(fits, np.vstack([held_out, new])), [len(held_out)])

    arrays, tuned = {}, None
    if folds := settings.get("inner_folds"):
        scaled = Calibration.fit(seen, validation.labels).apply(seen)
        tried = cross_validated(scaled, validation.labels, folds)
        tuned = {row["method"]: row["setting"] for row in tried if row["chosen"]}
        arrays["tuning"] = as_records(tried)
    found = list(combined(seen, validation.labels, unseen, seed, tuned))
    if settings["compression"]:
        selection = select_ensemble(seen, validation.labels, seed=seed)
        used, is_member = _fits_of(selection, fits)
        ensemble = partial(_predict, selection, used, is_member)
        nets = small_nets(ensemble, encoder, train, validation, settings["compression"], seed)
        found += [(name, "squared_error", net.predict(new, 0)[:, 1]) for name, net in nets.items()]
        sides = (ensemble, partial(nets["munge"].predict, task=0))
        timed = np.resize(new, (TIMED_ROWS, new.shape[1])).astype(np.float32)
        arrays |= {
            "members": np.array(len(selection.members)),
            "bytes": np.array([array_bytes(used), array_bytes(nets["munge"])]),
            "batch_seconds": np.array([seconds_a_call(side, timed) for side in sides]),
            "row_seconds": np.array([seconds_a_call(side, timed[:1]) for side in sides]),
        }

    # Every choice has been made, so the test labels may now be read.
    constant = np.full(len(new), train.labels.mean())
    found += [("constant", metric, constant) for metric in OF_CLASSES]
    scores = [OF_CLASSES[name].score(test.labels, one[None])[0] for _, name, one in found]
    return arrays | {
        "method": np.array([method for method, _, _ in found]),
        "metric": np.array([metric for _, metric, _ in found]),
        "score": np.array(scores),
        "models": np.array([name for fit in fits for name in fit.names]),
        "model_scores": np.array([m.score(test.labels, unseen) for m in OF_CLASSES.values()]).T,
        "rows": np.array([len(known), len(held_out), len(new)]),
    }


def _fits_of(selection: Selection, fits: list[ModelGroup]) -> tuple[list[ModelGroup], np.ndarray]:
    """The fits that the ensemble draws on, and which of their models are its members."""
    owners = np.repeat(np.arange(len(fits)), [len(fit.names) for fit in fits])
    used = np.unique(owners[selection.members])
    return [fits[index] for index in used], selection.weights[np.isin(owners, used)] > 0


def _predict(
    selection: Selection, fits: list[ModelGroup], is_member: np.ndarray, inputs: np.ndarray
) -> np.ndarray:
    found = selection.predict(predictions(fits, inputs.astype(float))[is_member])
    return np.column_stack([1 - found, found])
