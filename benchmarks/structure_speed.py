"""Time five ALARM tasks learned together against pgmpy's hill climbing on the five apart.

Both sides get the same rows, the BDeu score with the same prior, the same limit on parents and
one thread. Times are CPU seconds without imports, and the sides take turns.

    python benchmarks/structure_speed.py [--repeats N] [--out FILE]
"""

import argparse
import json
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import pgmpy
from pgmpy.causal_discovery import HillClimbSearch
from pgmpy.structure_score import BDeu
from threadpoolctl import threadpool_limits

from biaslearn.algorithms.bayes_nets.moves import first_best
from biaslearn.algorithms.bayes_nets.scores import FamilyScores
from biaslearn.algorithms.bayes_nets.tuning import MAX_PARENTS, PRIOR_SIZES, HeldOutFit, SearchGrid
from biaslearn.files import write_json
from biaslearn.studies.bayes_nets.tasks import bif_text, parse_bif, task_networks

PRIOR_SIZE = 10.0  # pgmpy's default
Rows = list[np.ndarray]


def pgmpy_apart(train: Rows, levels: np.ndarray) -> np.ndarray:
    names = [f"x{column}" for column in range(len(levels))]
    graphs = []
    for rows in train:
        frame = pd.DataFrame(rows, columns=names).astype("category")
        search = HillClimbSearch(
            BDeu(frame, equivalent_sample_size=PRIOR_SIZE),
            max_indegree=MAX_PARENTS,
            return_type="dag",
            show_progress=False,
        )
        graphs.append(search.fit(frame).adjacency_matrix_.loc[names, names].to_numpy(bool))
    return np.stack(graphs)


def ours(penalty: float, train: Rows, levels: np.ndarray) -> np.ndarray:
    return next(SearchGrid([penalty], [PRIOR_SIZE], arc_cost=0).together(train, levels)).graphs


def ours_with_tuning(held_out: Rows, train: Rows, levels: np.ndarray) -> np.ndarray:
    candidates = list(SearchGrid().together(train, levels))
    held_out_fit = HeldOutFit(train, held_out, levels, PRIOR_SIZES)
    fits = [held_out_fit.of(each.graphs)[each.prior_size] for each in candidates]
    return candidates[first_best(np.array(fits))].graphs


def measure(seed: int) -> list[dict]:
    rng = np.random.default_rng(seed)
    tasks = task_networks(parse_bif("alarm", bif_text("alarm", None)), 5, 0.05, True, rng)
    train, held_out = ([task.sample(count, rng) for task in tasks] for count in (1000, 50))
    levels = tasks[0].levels
    sides: dict[str, Callable[[Rows, np.ndarray], np.ndarray]] = {
        "pgmpy_apart": pgmpy_apart,
        "apart": partial(ours, 0.0),
        "together": partial(ours, 16.0),
        "together_with_tuning": partial(ours_with_tuning, held_out),
    }
    judges = [FamilyScores(rows, levels, PRIOR_SIZE, MAX_PARENTS) for rows in train]
    results = []
    for side in list(sides)[:: -1 if seed % 2 else 1]:
        began = time.process_time()
        graphs = sides[side](train, levels)
        seconds = time.process_time() - began
        bdeu = sum(judge.graph(arcs) for judge, arcs in zip(judges, graphs, strict=True))
        results.append({"seed": seed, "side": side, "seconds": seconds, "bdeu": bdeu})
    return results


def main() -> None:
    parser = argparse.ArgumentParser(description="Time the structure search against pgmpy's.")
    parser.add_argument("--repeats", type=int, default=2, help="each draws new tasks")
    parser.add_argument("--out", type=Path, default=Path("results/bench/structure_speed.json"))
    args = parser.parse_args()
    with threadpool_limits(1):
        runs = [run for seed in range(args.repeats) for run in measure(seed)]
    means = pd.DataFrame(runs).groupby("side")[["seconds", "bdeu"]].mean()
    ratios = (means.seconds["pgmpy_apart"] / means.seconds).drop("pgmpy_apart").to_dict()
    write_json(
        args.out, {"format_version": 1, "pgmpy": pgmpy.__version__, "ratios": ratios, "runs": runs}
    )
    print(means.round(2), "pgmpy's time over ours:", json.dumps(ratios, indent=2), sep="\n")


if __name__ == "__main__":
    main()
