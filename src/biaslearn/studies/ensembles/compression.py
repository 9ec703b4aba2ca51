"""The study's compression of one ensemble, and the measure of a model's size."""

from collections.abc import Callable, Mapping
from itertools import product
from typing import Any

import numpy as np
import pandas as pd

from biaslearn.algorithms.ensembles.metrics import OF_CLASSES
from biaslearn.algorithms.ensembles.mimic import DistillationSet, MimicNet, fit_mimic, fit_net
from biaslearn.algorithms.ensembles.synthetic import munge, uniform_rows
from biaslearn.data.encoding import Encoder
from biaslearn.seeds import rng_at
from biaslearn.studies.ensembles.data import LabelledRows

_DECAYS = (0.0, 1e-3, 1e-2)


def small_nets(
    ensemble: Callable[[np.ndarray], np.ndarray],
    encoder: Encoder,
    train: LabelledRows,
    validation: LabelledRows,
    settings: Mapping[str, Any],
    seed: int,
) -> dict[str, MimicNet]:
    """Three mimics, which differ only in their rows, and a net tuned on the true labels."""
    real = pd.concat([train.features, validation.features], ignore_index=True)
    count, hidden, epochs = (settings[key] for key in ("synthetic_rows", "hidden", "epochs"))

    def labelled(rows: pd.DataFrame) -> DistillationSet:
        inputs = encoder.transform(rows)
        return DistillationSet(inputs, ensemble(inputs))

    sets = {"original_rows": (original := labelled(real))}
    for name, make in (("munge", munge), ("uniform", uniform_rows)):
        made = labelled(make(real, count, seed=seed))
        sets[name] = DistillationSet(
            np.vstack([original.inputs, made.inputs]), np.vstack([original.outputs, made.outputs])
        )
    nets = {
        name: fit_mimic({0: task_set}, hidden, epochs, rng_at(seed))
        for name, task_set in sets.items()
    }

    known, held_out = (
        DistillationSet(encoder.transform(part.features), np.eye(2)[part.labels])
        for part in (train, validation)
    )
    tried = [
        fit_net({0: known}, {0: held_out}, width, epochs, rng_at(seed), decay)
        for width, decay in product((max(hidden // 4, 1), hidden), _DECAYS)
    ]
    predictions = np.array([net.predict(held_out.inputs, 0)[:, 1] for net in tried])
    errors = OF_CLASSES["squared_error"].score(validation.labels, predictions)
    return nets | {"true_labels": tried[errors.argmin()]}


def array_bytes(thing: Any) -> int:
    """The size of all the arrays that a fitted model holds, counting a shared one once."""
    waiting, seen, total = [thing], {}, 0
    while waiting:
        if id(thing := waiting.pop()) in seen:
            continue
        # Holding each object keeps its id from being given to another.
        seen[id(thing)] = thing
        if isinstance(thing, np.ndarray):
            total += thing.nbytes
        elif isinstance(thing, dict | list | tuple):
            waiting += thing.values() if isinstance(thing, dict) else thing
        elif type(thing).__module__.startswith(("sklearn.", "biaslearn.")):
            waiting.append(thing.__getstate__())
    return total
