"""Time ensemble selection from a large library, for each metric.

The library is simulated: models of varied skill, scale and error, a fifth of them with tied
predictions, as trees have. The yardstick is one scoring of every model by scikit-learn's
`roc_auc_score`, which is what a single step of a plain implementation costs. Times are CPU seconds
on one thread.

    python benchmarks/ensemble_speed.py [--models N] [--rows N] [--keep SHARE] [--out FILE]
"""

import argparse
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.special import expit
from sklearn.metrics import roc_auc_score
from threadpoolctl import threadpool_limits

from biaslearn import select_ensemble
from biaslearn.algorithms.ensembles.climbing import Guards
from biaslearn.algorithms.ensembles.metrics import OF_CLASSES
from biaslearn.algorithms.ensembles.mimic import seconds_a_call
from biaslearn.files import write_json


def simulated(models: int, rows: int) -> tuple[np.ndarray, np.ndarray]:
    rng = np.random.default_rng(0)
    truth = rng.normal(0, 2, rows)
    family_errors = rng.normal(size=(10, rows))[np.arange(models) % 10]
    errors = (family_errors + rng.normal(size=(models, rows))) * rng.uniform(0.5, 3, (models, 1))
    predictions = expit((truth + errors) * rng.uniform(0.3, 2, (models, 1)))
    predictions[::5] = predictions[::5].round(1)
    return predictions, (rng.random(rows) < expit(truth)).astype(int)


def main() -> None:
    parser = argparse.ArgumentParser(description="Time ensemble selection for each metric.")
    parser.add_argument("--models", type=int, default=1000)
    parser.add_argument("--rows", type=int, default=1000)
    parser.add_argument("--keep", type=float, default=Guards.keep, help="1 for no pruning")
    parser.add_argument("--out", type=Path, default=Path("results/bench/ensemble_speed.json"))
    args = parser.parse_args()
    predictions, targets = simulated(args.models, args.rows)
    with threadpool_limits(1):
        step = seconds_a_call(lambda: [roc_auc_score(targets, one) for one in predictions])
        select = partial(select_ensemble, predictions, targets, keep=args.keep)
        seconds = {metric: seconds_a_call(select, metric) for metric in OF_CLASSES}
    sizes = {"models": args.models, "rows": args.rows, "keep": args.keep}
    write_json(args.out, {"format_version": 1, **sizes, "plain_step": step, "seconds": seconds})
    print(
        pd.Series(seconds).round(2).to_string(),
        f"One plain step for ROC area: {step:.2f}",
        sep="\n",
    )


if __name__ == "__main__":
    main()
