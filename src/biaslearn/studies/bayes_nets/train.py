"""One trial: draw tasks and rows, let each method choose on validation rows, and score it."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from biaslearn.algorithms.bayes_nets.moves import first_best
from biaslearn.algorithms.bayes_nets.network import BayesNet
from biaslearn.algorithms.bayes_nets.tuning import GraphCandidate, SearchGrid, mean_log_likelihood
from biaslearn.digests import digest
from biaslearn.files import Arrays
from biaslearn.seeds import rng_at
from biaslearn.studies.bayes_nets.families import bif_text, parse_bif, task_networks
from biaslearn.studies.common.trials import as_records, check_unchanged, scores_at

COORDINATES = ("network", "relation", "trial")


def train_batch(
    settings: Mapping[str, Any], needs: Sequence[Arrays], config: Mapping[str, Any]
) -> Arrays:
    name = settings["network"]
    text = bif_text(name, config.get("data_dir"))
    check_unchanged(name, settings["bif"], digest(text))
    return run_trial(parse_bif(name, text), settings)


def run_scores(settings: Mapping[str, Any], arrays: Arrays) -> dict[str, Any]:
    return scores_at(settings, COORDINATES, arrays["validation"])


def run_trial(source: BayesNet, settings: Mapping[str, Any]) -> Arrays:
    """The records `scores`, for each method and task, and `validation`, for each candidate."""
    coordinates = [settings[key] for key in ("seed", "network", "relation", "trial")]
    truths = task_networks(
        source,
        settings["tasks"],
        settings["deletion_probability"],
        settings["relation"] == "related",
        rng_at(*coordinates, "tasks"),
    )

    def draw(part: str) -> list[np.ndarray]:
        count = settings[f"{part}_rows"]
        return [
            truth.sample(count, rng_at(*coordinates, part, n)) for n, truth in enumerate(truths)
        ]

    train, validation = draw("train"), draw("validation")
    grid = SearchGrid(settings["penalties"], settings["prior_sizes"], settings["max_parents"])
    tried: list[dict[str, Any]] = []
    best: dict[str, tuple[dict[str, Any], list[BayesNet]]] = {}
    for method, candidate, networks in _candidates(grid, train, truths[0].levels):
        fit = mean_log_likelihood(networks, validation)
        row = {"method": method, "prior_size": candidate.prior_size, "penalty": candidate.penalty}
        tried.append(row | {"log_likelihood": fit})
        if method not in best or first_best(np.array([best[method][0]["log_likelihood"], fit])):
            best[method] = tried[-1], networks

    scores = []
    for task, (truth, rows) in enumerate(zip(truths, draw("test"), strict=True)):
        true_fit = truth.log_likelihood(rows).mean()
        for method, (chosen, networks) in best.items():
            errors = arc_errors(networks[task].arcs, truth.arcs)
            scores.append(
                {
                    "method": method,
                    "task": task,
                    "kl_divergence": true_fit - networks[task].log_likelihood(rows).mean(),
                    "edit_distance": sum(errors.values()),
                    **errors,
                    "prior_size": chosen["prior_size"],
                    "penalty": chosen["penalty"],
                }
            )
    return {
        "scores": as_records(scores, method="U20"),
        "validation": as_records(tried, method="U20"),
    }


def arc_errors(found: np.ndarray, truth: np.ndarray) -> dict[str, int]:
    """The additions, deletions and reversals that would turn `found` into `truth`."""
    return {
        "missing_arcs": int((truth & ~(found | found.T)).sum()),
        "extra_arcs": int((found & ~(truth | truth.T)).sum()),
        "reversed_arcs": int((found & truth.T).sum()),
    }


def _candidates(
    grid: SearchGrid, train: list[np.ndarray], levels: np.ndarray
) -> Iterator[tuple[str, GraphCandidate, list[BayesNet]]]:
    for each in grid.together(train, levels):
        yield "together", each, each.networks(train, levels)
    for each in grid.apart(train, levels):
        networks = each.networks(train, levels)
        yield "separate", each, networks
        if each.penalty == 0:
            yield "separate_plain", each, networks
    pool = [np.asfortranarray(np.concatenate(train))]
    for each in grid.apart(pool, levels):
        yield "pooled", each, each.networks(pool, levels) * len(train)
        copies = GraphCandidate(
            each.prior_size, each.penalty, each.graphs.repeat(len(train), axis=0)
        )
        yield "pooled_graph", copies, copies.networks(train, levels)
