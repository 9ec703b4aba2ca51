"""Small invented tables, and `compare` run on them in this process."""

import argparse
import json

import numpy as np
import pandas as pd

from biaslearn.cli import compare
from biaslearn.pipeline.store import Store
from biaslearn.studies.kinds import KINDS, resolve, run_in_process

KIND = KINDS["table"]

LONG = ("--task", "site", "--target", "y")
LINEAR = ("--methods", "linear,pooled_linear")


def sites(seed=0, n_tasks=8, rows=20, related=True, noise=0.5, n_features=6):
    """Linear tasks with the same slopes, or each with its own."""
    rng = np.random.default_rng(seed)
    task = np.repeat(np.arange(n_tasks), rows)
    inputs = rng.normal(size=(len(task), n_features))
    slopes = rng.normal(size=(n_tasks, n_features))[0 * task if related else task]
    frame = pd.DataFrame(inputs).add_prefix("x")
    frame["site"] = [f"s{index}" for index in task]
    frame["y"] = (inputs * slopes).sum(axis=1) + rng.normal(0, noise, len(task))
    return frame


def arguments(frame, folder, *options):
    folder.mkdir(parents=True, exist_ok=True)
    data = frame
    if isinstance(frame, pd.DataFrame):
        frame.to_csv(data := folder / "data.csv", index=False)
    return [str(data), "--out", str(folder / "out"), "--quick", *map(str, options)]


def request(frame, folder, *options):
    parser = argparse.ArgumentParser()
    compare.add_arguments(parser)
    return compare.config_of(parser.parse_args(arguments(frame, folder, *options)))


def configure(frame, folder, *options):
    return KIND.within_time(resolve(request(frame, folder, *options), ""), cores=2)


class Memory(Store):
    """Batches that are computed when first asked for, and never written."""

    def __init__(self, config):
        object.__setattr__(self, "config", config)
        object.__setattr__(self, "done", {})

    def load(self, batch):
        if batch.key not in self.done:
            self.done[batch.key] = KIND.compute(self.config, batch, self)
        return self.done[batch.key]


def collected(frame, folder, *options):
    """The folder with the evidence and the model, but no report."""
    run_in_process(request(frame, folder, *options), folder / "out", report=False)
    return folder / "out"


def reported(frame, folder, *options):
    run_in_process(request(frame, folder, *options), out := folder / "out")
    return out, json.loads((out / "verdict.json").read_text())
