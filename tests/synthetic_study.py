"""Made-up scores and diagnostics with the shape of the paper's study."""

import itertools

import numpy as np
import pandas as pd

from biaslearn.report.tables import write_csv

METHODS = ["separate", "shared_layers", "family_discovery", "affine_manifold"]
ARCHITECTURES = [
    [],
    *([width] for width in (2, 3, 5, 8, 12)),
    *([first, width] for first in (1, 2, 3) for width in (4, 6, 8)),
    *([first, *[width] * depth] for first in (1, 2) for width in (3, 5) for depth in (2, 3)),
]
LAMBDAS = [0, 0.01, 0.1, 1]
SCORE_COLUMNS = (
    "train_size,combination_size,method,dataset,combination,task,error,validation_error,"
    "validation_mse,architecture,n_layers,n_parameters,best_epoch,layers_shared,components,weight,"
    "d,lambda"
)
DIAGNOSTIC_COLUMNS = (
    "measurement,train_size,combination_size,method,dataset,combination,architecture,"
    "n_parameters,d,lambda,index,value"
)


def make_config(**changes):
    return {
        "name": "made up",
        "seed": 1,
        "baseline": "separate",
        "methods": METHODS,
        "n_functions": 30,
        "n_datasets": 5,
        "train_sizes": [50, 100, 300],
        "combination_sizes": [3, 6],
        "n_validation": 200,
        "n_test": 500,
        "architectures": ARCHITECTURES,
        "input_coding": "raw",
    } | changes


def small_config(**changes):
    small = {"n_functions": 6, "n_datasets": 2, "train_sizes": [100], "combination_sizes": [3]}
    return make_config(**(small | changes))


def make_study(config):
    """Return scores and diagnostics in which each method has a fixed share of one error rate."""
    rng = np.random.default_rng(0)
    share = {"separate": 1.0, "family_discovery": 0.8, "shared_layers": 0.4}
    scores, diagnostics = [], []
    for n, m, method in itertools.product(
        config["train_sizes"], config["combination_sizes"], config["methods"]
    ):
        place = {"train_size": n, "combination_size": m, "method": method}
        nets = config["architectures"]
        if method == "affine_manifold":
            nets = nets[-{50: 8, 100: 10}.get(n, 1) :]
            diagnostics += [place | row for hidden in nets for row in _grid(hidden, rng)]
        diagnostics += [
            place | {"measurement": name, "value": value}
            for name, value in {"candidates": 23, "runs": 3450, "diverged": 0}.items()
        ]
        for dataset, c in np.ndindex(config["n_datasets"], config["n_functions"] // m):
            cell = place | {"dataset": dataset + 1, "combination": c + 1}
            net = _net(nets[rng.integers(len(nets))])
            settings = {
                "shared_layers": {"layers_shared": 1},
                "family_discovery": {"components": 1, "weight": 0.1},
                "affine_manifold": {"d": 1, "lambda": 0.1},
            }.get(method, {})
            rate = 15 / n * share.get(method, 0.5) * rng.uniform(0.5, 1.5)
            for task in range(c * m, (c + 1) * m):
                error = rng.binomial(500, rate) / 500
                errors = {"task": f"f{task + 1:07b}", "error": error, "validation_error": error}
                scores.append(cell | net | settings | errors)
            if method == "family_discovery":
                values = [("eigenvalue", 1 / index) for index in range(1, m)]
                values += [("start_saturation", 0.4), ("fresh_saturation", 0.01)]
                diagnostics += [cell | {"measurement": k, "value": v} for k, v in values]
    return (
        pd.DataFrame(scores, columns=SCORE_COLUMNS.split(",")),
        pd.DataFrame(diagnostics, columns=DIAGNOSTIC_COLUMNS.split(",")),
    )


def write_study(folder, config):
    scores, diagnostics = make_study(config)
    write_csv(folder / "scores.csv", scores)
    write_csv(folder / "diagnostics.csv", diagnostics)
    return scores


def _net(hidden):
    return {
        "architecture": "-".join(map(str, hidden)) or "none",
        "n_layers": len(hidden) + 1,
        "n_parameters": sum((a + 1) * b for a, b in itertools.pairwise([14, *hidden, 1])),
    }


def _grid(hidden, rng):
    n = _net(hidden)["n_parameters"]
    for d, weight in itertools.product(sorted({*range(1, n, 10), n}), LAMBDAS):
        gain = 0.1 * (weight >= 0.1) * (0.3 <= d / n <= 0.7)
        value = 0.2 - gain + rng.normal(0, 0.005)
        setting = {"d": d, "lambda": weight, "value": value}
        yield {"measurement": "validation_error_by_setting", **_net(hidden), **setting}
