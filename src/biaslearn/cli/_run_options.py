"""The options of every command that runs the workflow."""

import argparse
import os
import shlex
import sys
from pathlib import Path
from typing import TYPE_CHECKING

from biaslearn.training import runtime

if TYPE_CHECKING:
    from biaslearn.pipeline.launch import Options


def positive(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number of at least 1")
    return int(text)


def add_plugin_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--plugin",
        type=Path,
        action="append",
        default=[],
        metavar="FILE",
        help="a Python file with your own method, family of tasks or ESTIMATORS; may be repeated",
    )


def add_run_options(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("where and how it runs")
    group.add_argument("--cores", type=positive, metavar="N", help="default: all")
    group.add_argument("--profile", metavar="P", help="slurm, gpu, or a Snakemake profile's folder")
    group.add_argument("--dry-run", action="store_true", help="list the jobs, and run none")
    group.add_argument(
        "--snakemake",
        type=shlex.split,
        default=[],
        metavar="ARGS",
        help="further Snakemake options, as in --snakemake='--sdm conda'",
    )
    add_plugin_option(parser)


def run_options(args: argparse.Namespace) -> "Options":
    """Load the plug-ins, and give the options for `launch`.

    Call this before NumPy is imported. The process can then still be set up as a job is, so local
    jobs can fork from it, and need not import the libraries or read the data again.
    """
    can_fork = "numpy" not in sys.modules
    if can_fork:
        runtime.use_one_thread()
        runtime.use_compilation_cache()

    from biaslearn.pipeline.launch import Options
    from biaslearn.plugins import PLUGINS_VARIABLE, use_plugins

    # Jobs work in another folder, so the paths in the variable must become absolute too.
    inherited = os.environ.pop(PLUGINS_VARIABLE, "").split(os.pathsep)
    use_plugins([*map(Path, filter(None, inherited)), *args.plugin])
    return Options(args.cores, args.profile, args.dry_run, tuple(args.snakemake), can_fork)
