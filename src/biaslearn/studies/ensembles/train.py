"""One split of one data set: train the library, combine it, compress it, and score it all."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np

from biaslearn.algorithms.ensembles.library import (
    default_library,
    probabilities,
    unconverged_allowed,
)
from biaslearn.algorithms.ensembles.metrics import OF_CLASSES
from biaslearn.algorithms.ensembles.selection import Selection, select_ensemble
from biaslearn.algorithms.ensembles.timing import TIMED_ROWS, seconds_a_call
from biaslearn.data.encoding import Encoder
from biaslearn.files import Arrays
from biaslearn.seeds import seed_at
from biaslearn.studies.common.trials import check_unchanged
from biaslearn.studies.ensembles.combining import combined
from biaslearn.studies.ensembles.compression import array_bytes, small_nets
from biaslearn.studies.ensembles.data import LabelledRows, file_digest, load, split

COORDINATES = ("dataset", "repeat", "fold")
_CLASSES = np.arange(2)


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
    library = default_library(True, len(known), known.shape[1], seed)
    with unconverged_allowed():
        models = [model.fit(known, train.labels) for model in library.values()]
    both = np.array([probabilities(m, np.vstack([held_out, new]), _CLASSES)[:, 1] for m in models])
    seen, unseen = np.hsplit(both.clip(0, 1), [len(held_out)])

    predictions = list(combined(seen, validation.labels, unseen, seed))
    arrays = {}
    if settings["compression"]:
        selection = select_ensemble(seen, validation.labels, seed=seed)
        members = [models[index] for index in selection.members]
        ensemble = partial(_predict, selection, members)
        nets = small_nets(ensemble, encoder, train, validation, settings["compression"], seed)
        for name, net in nets.items():
            predictions.append((name, "squared_error", net.predict(new, 0)[:, 1]))
        sides = (ensemble, partial(nets["munge"].predict, task=0))
        timed = np.resize(new, (TIMED_ROWS, new.shape[1])).astype(np.float32)
        arrays = {
            "members": np.array(len(members)),
            "bytes": np.array([array_bytes(members), array_bytes(nets["munge"])]),
            "batch_seconds": np.array([seconds_a_call(side, timed) for side in sides]),
            "row_seconds": np.array([seconds_a_call(side, timed[:1]) for side in sides]),
        }

    # Every choice has been made, so the test labels may now be read.
    constant = np.full(len(new), train.labels.mean())
    predictions += [("constant", metric, constant) for metric in OF_CLASSES]
    scores = [OF_CLASSES[name].score(test.labels, found[None])[0] for _, name, found in predictions]
    return arrays | {
        "method": np.array([method for method, _, _ in predictions]),
        "metric": np.array([metric for _, metric, _ in predictions]),
        "score": np.array(scores),
        "models": np.array(list(library)),
        "model_scores": np.array([m.score(test.labels, unseen) for m in OF_CLASSES.values()]).T,
        "rows": np.array([len(known), len(held_out), len(new)]),
    }


def _predict(selection: Selection, members: list[Any], inputs: np.ndarray) -> np.ndarray:
    inputs = inputs.astype(float)
    return selection.predict([probabilities(model, inputs, _CLASSES) for model in members])
