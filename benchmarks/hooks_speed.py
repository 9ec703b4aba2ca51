"""PCGrad and uncertainty weighting in biaslearn, beside batched PyTorch written by hand.

    python -m benchmarks.hooks_speed --out results/bench/hooks.json

Each contender trains the same runs of the paper's study from the same start, on one core. PyTorch
trains all runs of a shape at once, with the backward pass of `peers.torch_batched` and fused Adam.
"""

import argparse
from pathlib import Path

from benchmarks.measuring import cpu_seconds, use_one_core

if __name__ == "__main__":
    use_one_core()  # Before the libraries are imported.

import numpy as np

from benchmarks.peers import torch_hooks
from biaslearn import methods
from biaslearn.files import write_json
from biaslearn.pipeline.provenance import processor
from biaslearn.studies.kinds import resolve
from biaslearn.studies.paper.plan import plan
from biaslearn.studies.paper.tasks import tasks_of
from biaslearn.studies.paper.train import cells, trial_for
from biaslearn.training.network import Network
from biaslearn.training.runs import Schedule

ARCHITECTURES = [[2, 8], [1, 6, 6]]
SHORT_EPOCHS, EPOCHS, TOLERANCE = 10, 300, 1e-3


def measure(name: str) -> dict[str, float]:
    study = resolve({"methods": ["separate", name], "architectures": ARCHITECTURES}, "")
    method = methods.get(name)
    tasks, seconds, epochs, differences = tasks_of(study), np.zeros(2), 0, []
    for settings in (batch.settings for batch in plan(study)):
        if settings["method"] != name or settings["candidate"]["layers_shared"] != 1:
            continue
        network, runs = Network(tasks.n_inputs, tuple(settings["hidden"])), []
        for cell in cells(tasks, settings["n_tasks"]):
            trial = trial_for(settings, cell)
            rng = np.random.default_rng(trial.seed)
            runs.append(trial.run(*method.start(rng, network, len(trial.train), trial.settings)))

        def ours(schedule: Schedule, network: Network = network, runs: list = runs) -> np.ndarray:
            return np.array([fit.score[1] for fit in method.train(network, runs, schedule)])

        short, long = (Schedule(0.03, count, count) for count in (SHORT_EPOCHS, EPOCHS))
        differences += list(ours(short) - torch_hooks.train(network, runs, short))
        started = cpu_seconds()
        ours(long)
        between = cpu_seconds()
        # Four times the runs in a batch suit PyTorch better, and the study has as many.
        torch_hooks.train(network, runs * 4, long)
        seconds += between - started, (cpu_seconds() - between) / 4
        epochs += len(runs) * EPOCHS
    if (difference := np.quantile(np.abs(differences), 0.99)) > TOLERANCE:
        raise SystemExit(f"{name}: after {SHORT_EPOCHS} epochs the losses differ by {difference}")
    return {
        "microseconds_per_run_epoch": 1e6 * seconds[0] / epochs,
        "torch_time_over_ours": seconds[1] / seconds[0],
        "early_difference_99th_percentile": float(difference),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--out", type=Path, default=Path("results/bench/hooks.json"))
    found = {name: measure(name) for name in ("pcgrad", "uncertainty_weighting")}
    write_json(parser.parse_args().out, {"format_version": 1, "processor": processor(), **found})
    print(found)


if __name__ == "__main__":
    main()
