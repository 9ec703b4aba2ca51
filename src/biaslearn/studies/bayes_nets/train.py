"""One trial: draw tasks and rows, let each method choose on validation rows, and score it."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from biaslearn.algorithms.bayes_nets.network import BayesNet, fit
from biaslearn.digests import digest
from biaslearn.files import Arrays
from biaslearn.seeds import rng_at
from biaslearn.studies.bayes_nets.candidates import candidates, chosen
from biaslearn.studies.bayes_nets.distances import arc_errors, class_distance
from biaslearn.studies.bayes_nets.tasks import bif_text, parse_bif, task_networks
from biaslearn.studies.common.trials import as_records, check_unchanged, scores_at

COORDINATES = ("network", "relation", "trial", "deletion_probability")
# Version 1 stored none of these. A study without `protocols` still leaves them out, so that
# `verify` finds its batches unchanged.
_OF_TWO_PROTOCOLS = ("table_prior_size", "arc_cost", "class_distance")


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
        settings["relation"] != "unrelated",
        rng_at(*coordinates, "tasks"),
    )

    def draw(part: str) -> list[np.ndarray]:
        count = settings[f"{part}_rows"]
        return [
            truth.sample(count, rng_at(*coordinates, part, n)) for n, truth in enumerate(truths)
        ]

    train, levels = draw("train"), truths[0].levels
    two_protocols = "table_prior_sizes" in settings
    tried = candidates(train, draw("validation"), levels, settings)
    best = chosen(tried, with_one_prior=two_protocols and settings["relation"] != "sweep")
    pool, scores = np.concatenate(train), []
    for task, (truth, rows) in enumerate(zip(truths, draw("test"), strict=True)):
        true_fit = truth.log_likelihood(rows).mean()
        for method, each in best.items():
            arcs, known = each.graphs[task], pool if method == "pooled" else train[task]
            network = fit(arcs, known, levels, each.table_prior_size)
            errors = arc_errors(arcs, truth.arcs)
            scores.append(
                {
                    "method": method,
                    "task": task,
                    "kl_divergence": true_fit - network.log_likelihood(rows).mean(),
                    "edit_distance": sum(errors.values()),
                    **errors,
                    "prior_size": each.prior_size,
                    "penalty": each.penalty,
                    "table_prior_size": each.table_prior_size,
                    "arc_cost": each.arc_cost,
                    "class_distance": class_distance(arcs, truth.arcs),
                }
            )
    left_out = ("graphs", *(() if two_protocols else _OF_TWO_PROTOCOLS))

    def records(rows: Sequence[Mapping[str, Any]]) -> np.ndarray:
        kept = [{key: row[key] for key in row if key not in left_out} for row in rows]
        return as_records(kept, method="U40" if two_protocols else "U20")

    return {"scores": records(scores), "validation": records([vars(each) for each in tried])}
