"""Do per-example updates or conjugate gradients free the runs that Adam leaves stuck?

This trial has the pilot's seed and tasks, at 300 examples, and reads validation errors only. Each
optimiser trains the same candidates from the same starts, and keeps each run's best checkpoint.
The two rivals run in pure JAX. One of them would replace Adam in the study only if its validation
error, averaged over the methods, were lower, and if it took no more CPU time.
"""

import argparse
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import jax
import jax.numpy as jnp
import numpy as np
import pandas as pd
from jax.flatten_util import ravel_pytree
from scipy.optimize import minimize

from benchmarks.pilot import SCORE, design
from biaslearn import methods
from biaslearn.pipeline.batches import Batch
from biaslearn.report.tables import write_csv
from biaslearn.selection import choose
from biaslearn.studies.paper.plan import choices
from biaslearn.studies.paper.published import MANIFOLD, SEPARATE, SHARED
from biaslearn.studies.paper.tasks import tasks_of
from biaslearn.studies.paper.train import cells, mean_scores, network_of, train_batch, trial_for
from biaslearn.training import runtime

TRIAL = {
    "train_sizes": [300],
    "architectures": [[2, 8]],
    "methods": [SEPARATE, SHARED, MANIFOLD],
    "grids": {MANIFOLD: {"lambdas": [0, 0.01]}},
}
PER_EXAMPLE_RATES = [0.1, 0.3, 1.0]
PER_EXAMPLE_EPOCHS = 600
CONJUGATE_STEPS = 1500


class Runs:
    """A batch's runs as arrays with a leading axis of runs, and the functions of one run."""

    def __init__(self, batch: Batch) -> None:
        settings = batch.settings
        self.method = methods.get(settings["method"])
        self.network = network_of(settings, settings["hidden"])
        trials = [
            trial_for(settings, cell)
            for cell in cells(tasks_of(settings["tasks"]), settings["n_tasks"])
        ]
        starts = [
            self.method.start(
                np.random.default_rng(trial.seed), self.network, len(trial.train), trial.settings
            )
            for trial in trials
        ]
        self.fixed, self.unravel = starts[0][1], ravel_pytree(starts[0][0])[1]
        self.starts = np.stack([ravel_pytree(learned)[0] for learned, _ in starts])
        # All tasks of a data set have the same inputs.
        self.train, self.validation = (
            (
                np.array([tasks[0].inputs for tasks in part], np.float32),
                np.array([[task.targets for task in tasks] for tasks in part], np.float32),
            )
            for part in ([t.train for t in trials], [t.validation for t in trials])
        )

    def outputs(self, values: jax.Array, inputs: jax.Array) -> jax.Array:
        weights = self.method.weights(self.unravel(values), self.fixed)
        logits = jax.vmap(lambda net: self.network.outputs(net, inputs, jnp)[:, 0])(weights)
        return jax.nn.sigmoid(logits)

    def cost(self, values: jax.Array, inputs: jax.Array, labels: jax.Array) -> jax.Array:
        error = jnp.mean((self.outputs(values, inputs) - labels) ** 2)
        return error + self.method.penalty(self.unravel(values), self.fixed)

    def score(self, values: jax.Array, inputs: jax.Array, labels: jax.Array) -> jax.Array:
        outputs = self.outputs(values, inputs)
        return jnp.stack([jnp.mean((outputs > 0.5) != labels), jnp.mean((outputs - labels) ** 2)])


def best_of(scores: np.ndarray) -> np.ndarray:
    """The best of several pairs of validation error and MSE, or infinity if none is finite."""
    index = choose(np.asarray(scores).tolist())
    return np.full(2, np.inf) if index is None else np.asarray(scores[index])


def adam(batch: Batch) -> np.ndarray:
    return mean_scores(train_batch(batch.settings, []))


def per_example(rate: float, batch: Batch) -> np.ndarray:
    runs = Runs(batch)

    def checkpoints(start: jax.Array, train: tuple, validation: tuple) -> jax.Array:
        inputs, labels = train

        def step(values: jax.Array, row: jax.Array) -> tuple[jax.Array, None]:
            gradient = jax.grad(runs.cost)(values, inputs[row, None], labels[:, row, None])
            return values - rate * gradient, None

        def epoch(values: jax.Array, key: jax.Array) -> tuple[jax.Array, jax.Array]:
            values, _ = jax.lax.scan(step, values, jax.random.permutation(key, len(inputs)))
            return values, runs.score(values, *validation)

        keys = jax.random.split(jax.random.key(0), PER_EXAMPLE_EPOCHS)
        return jax.lax.scan(epoch, start, keys)[1]

    scores = jax.jit(jax.vmap(checkpoints))(runs.starts, runs.train, runs.validation)
    return np.stack([best_of(run) for run in np.asarray(scores)])


def conjugate_gradients(batch: Batch) -> np.ndarray:
    runs = Runs(batch)
    cost, score = jax.jit(jax.value_and_grad(runs.cost)), jax.jit(runs.score)

    def best_checkpoint(run: int) -> np.ndarray:
        train, validation = (
            [jnp.asarray(array[run]) for array in part] for part in (runs.train, runs.validation)
        )
        steps = [runs.starts[run]]
        # The line search can fail in single precision. The descent then starts again from there.
        while len(steps) < CONJUGATE_STEPS:
            found = minimize(
                lambda values: [np.asarray(part, float) for part in cost(values, *train)],
                steps[-1],
                jac=True,
                method="CG",
                callback=lambda values: steps.append(values.copy()),
                options={"maxiter": CONJUGATE_STEPS - len(steps), "gtol": 1e-8},
            )
            if found.nit == 0:
                break
        return best_of(np.stack([score(values, *validation) for values in steps[::-10]]))

    return np.stack([best_checkpoint(run) for run in range(len(runs.starts))])


def results(name: str, optimiser: Callable[[Batch], np.ndarray]) -> Iterator[dict]:
    for (method, _, _), batches in choices(design(TRIAL)).items():
        began = time.process_time()
        scores = np.stack([optimiser(batch) for batch in batches], axis=1)
        # Separate training has a run for each function, and three of them make a combination.
        runs_in_pair = 3 // batches[0].settings["n_tasks"]
        best = np.array([best_of(run) for run in scores], float)
        pairs = best.reshape(-1, runs_in_pair, 2).mean(axis=1)
        yield {
            "optimiser": name,
            "method": method,
            **dict(zip(SCORE, pairs.mean(axis=0).round(6), strict=True)),
            "share_without_error": (pairs[:, 0] == 0).mean(),
            "cpu_seconds": round(time.process_time() - began, 1),
        }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--out", type=Path, default=Path("results/pilot"))
    args = parser.parse_args()
    runtime.use_one_thread()
    optimisers = {
        "adam": adam,
        "conjugate gradients": conjugate_gradients,
        **{f"per example, {rate}": partial(per_example, rate) for rate in PER_EXAMPLE_RATES},
    }
    rows = []
    for name, optimiser in optimisers.items():
        for row in results(name, optimiser):
            print(row, flush=True)
            rows.append(row)
    write_csv(args.out / "optimisers.csv", pd.DataFrame(rows))


if __name__ == "__main__":
    main()
