"""Peak memory of multitask k-NN against the number of rows.

Each size fits on that many rows with three extra tasks, then predicts as many. `--all-queries`
measures every row's leave-one-out error, which takes time, but no memory, in their square.

    python benchmarks/neighbours_memory.py [--all-queries] [ROWS ...]
"""

import argparse
import time
import tracemalloc

from biaslearn.training.runtime import use_one_thread

FEATURES = 20


def measure(rows: int, all_queries: bool) -> str:
    import numpy as np

    from biaslearn import MultiTaskKNNRegressor

    rng = np.random.default_rng(0)
    inputs = rng.normal(size=(2 * rows, FEATURES))
    a, b, c = inputs[:, :3].T
    targets = np.column_stack([np.sin(2 * a) + b * c, a**2, np.tanh(b + c), b - c])
    targets += rng.normal(0, 0.3, targets.shape)
    model = MultiTaskKNNRegressor(**({"max_queries": rows} if all_queries else {}))

    tracemalloc.start()
    started = time.process_time()
    model.fit(inputs[:rows], targets[:rows, 0], extra=targets[:rows, 1:])
    score = model.score(inputs[rows:], targets[rows:, 0])
    seconds, peak = time.process_time() - started, tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return (
        f"| {rows:,} | {peak / 1e6:.1f} | {8 * rows**2 / 1e6:,.0f} | {seconds:.1f} | {score:.3f} |"
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("rows", nargs="*", type=int, default=[5000, 10000, 20000])
    parser.add_argument("--all-queries", action="store_true")
    args = parser.parse_args()
    use_one_thread()
    print("| rows | peak MB | one full matrix of distances, MB | CPU seconds | test R² |")
    print("|---:|---:|---:|---:|---:|")
    for count in args.rows:
        print(measure(count, args.all_queries), flush=True)
