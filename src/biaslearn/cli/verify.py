import argparse
import secrets
from pathlib import Path

from biaslearn.cli._run_options import add_plugin_option, positive
from biaslearn.training import runtime


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", type=Path, metavar="FOLDER", help="a finished study")
    parser.add_argument(
        "--sample", type=positive, default=5, metavar="N", help="batches to replay (default: 5)"
    )
    parser.add_argument("--seed", type=int, metavar="N", help="of the sample (default: a new one)")
    parser.add_argument("--data-dir", type=Path, metavar="DIR", help="where the study's data is")
    add_plugin_option(parser)


def run(args: argparse.Namespace) -> int:
    # As in a job, and before NumPy is imported.
    runtime.use_one_thread()
    runtime.use_compilation_cache()

    from biaslearn.pipeline import provenance
    from biaslearn.pipeline.replay import Replay
    from biaslearn.plugins import use_plugins
    from biaslearn.studies.kinds import KINDS

    use_plugins(args.plugin)
    replay = Replay(KINDS, args.folder, args.data_dir)
    faults = [f"{path} is not as the study wrote it." for path in provenance.altered(args.folder)]
    if not len(replay.batches) == replay.n_stored == replay.n_planned:
        faults.append(
            f"The config now gives {replay.n_planned} batches; the study has {replay.n_stored}, "
            f"and {len(replay.batches)} are in both."
        )

    seed = secrets.randbelow(10**6) if args.seed is None else args.seed
    count = min(args.sample, len(replay.batches))
    print(f"Replaying {count} of {replay.n_stored} batches (--seed {seed})", flush=True)
    found = []
    for agreement in replay.sample(count, seed):
        found.append(agreement)
        outcome = "differs" if agreement.differences else "identical"
        print(f"  {agreement.key}  {outcome:9}  {agreement.label}", flush=True)
        for difference in agreement.differences:
            print(f"      {difference}")

    identical = sum(not agreement.differences for agreement in found)
    print(f"{identical} of {count} are identical, bit for bit.")
    if not all(agreement.same_code for agreement in found):
        print("The source or the kernel has changed since, so batches were matched by settings.")
    changes = provenance.changes_since(args.folder, runtime.usage()["kernel"])
    if identical < count and changes:
        print(f"Rounding differs here, and training amplifies it: {'; '.join(changes)}.")
        print("So this replay neither confirms nor refutes the study; see docs/reruns.md.")
    elif identical < count:
        faults.append("The machine and packages are alike, so the results should be identical.")
    for fault in faults:
        print(fault)
    return 1 if faults else 0
