import argparse
import sys
from pathlib import Path

from biaslearn.cli._run_options import add_run_options, run_options
from biaslearn.errors import InputError
from biaslearn.pipeline import bundle


def add_arguments(parser: argparse.ArgumentParser) -> None:
    studies = ", ".join(bundle.studies())
    parser.add_argument("study", metavar="STUDY", help=f"a study file, or one of: {studies}")
    parser.add_argument("--out", type=Path, required=True, metavar="DIR")
    parser.add_argument(
        "--config",
        action="extend",
        nargs="+",
        default=[],
        metavar="KEY=VALUE",
        help="change keys of the study, as in seed=7 training.patience=500",
    )
    add_run_options(parser)


def run(args: argparse.Namespace) -> int:
    options = run_options(args)

    from biaslearn.pipeline import config
    from biaslearn.pipeline.launch import launch
    from biaslearn.studies.kinds import KINDS

    path = config.find(args.study)
    study = {"study_dir": str(path.parent)} | config.read(path)
    for change in args.config:
        key, equals, text = change.partition("=")
        if not equals:
            raise InputError(f"--config {change}: write KEY=VALUE")
        value = config.parse(text, f"--config {key}")
        for name in reversed(key.split(".")):
            value = {name: value}
        study = config.merged(study, value, depth=key.count(".") + 1)

    status = launch(KINDS, study, args.out, options, source=args.study)
    if status == 0 and not args.dry_run and (args.out / "report.html").exists():
        if summary := KINDS[study.get("kind", "boolean")].summarise(args.out):
            print(summary)
        print(f"biaslearn: the report is {args.out / 'report.html'}", file=sys.stderr)
    return status
