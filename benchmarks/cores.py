"""Times a study on one core and on two, each from an empty compilation cache.

It also says where the CPU time went, and what a second core adds to a bare matrix product, which is
the most that this machine can give.
"""

import argparse
import json
import os
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from benchmarks.measuring import PART
from biaslearn.files import write_json
from biaslearn.training import runtime

PRODUCT = """
import numpy, time
matrix, end, count = numpy.ones((512, 512), "f"), time.time() + 4, 0
while time.time() < end:
    matrix @ matrix
    count += 1
print(count)
"""


def _products(processes: int) -> int:
    command = [sys.executable, "-c", PRODUCT]
    running = [subprocess.Popen(command, stdout=subprocess.PIPE) for _ in range(processes)]
    return sum(int(process.communicate()[0]) for process in running)


def _run(cores: int, changes: list[str]) -> dict[str, float]:
    allowed = os.sched_getaffinity(0)
    os.sched_setaffinity(0, sorted(allowed)[:cores])
    with tempfile.TemporaryDirectory() as folder:
        command = [sys.executable, "-m", "biaslearn", "run", "paper", "--out", f"{folder}/study"]
        command += ["--config", *changes] if changes else []
        before, started = resource.getrusage(resource.RUSAGE_CHILDREN), time.monotonic()
        subprocess.run(command, env=os.environ | {"XDG_CACHE_HOME": folder}, check=True)
        wall, after = time.monotonic() - started, resource.getrusage(resource.RUSAGE_CHILDREN)
        cost = json.loads(Path(folder, "study", "provenance.json").read_text())["cost"]
    os.sched_setaffinity(0, allowed)
    cpu = after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime
    training = cost["cpu_seconds"] - cost["of_which_compiling"]
    return {"wall_seconds": wall, "cpu_seconds": cpu, "share_not_training": 1 - training / cpu}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--whole", action="store_true", help="the whole study, not a part of it")
    parser.add_argument("--out", type=Path, default=Path("results/bench/cores.json"))
    args = parser.parse_args()
    runtime.use_one_thread()
    one, two = (_run(cores, [] if args.whole else PART) for cores in (1, 2))
    result = {
        "format_version": 1,
        "whole_study": args.whole,
        "one_core": one,
        "two_cores": two,
        "speed_up": one["wall_seconds"] / two["wall_seconds"],
        "matrix_product_speed_up": _products(2) / _products(1),
    }
    write_json(args.out, result)
    print(json.dumps(result, indent=2))


if __name__ == "__main__":
    main()
