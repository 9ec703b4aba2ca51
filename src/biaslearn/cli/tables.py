import argparse
import sys
from pathlib import Path


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", type=Path, metavar="FOLDER", help="a finished study")
    parser.add_argument("--out", type=Path, required=True, metavar="DIR")


def run(args: argparse.Namespace) -> None:
    from biaslearn.outputs import publishing
    from biaslearn.pipeline.provenance import altered, stored_config
    from biaslearn.studies.kinds import KINDS

    config = stored_config(KINDS, args.folder)
    for path in altered(args.folder):
        print(f"biaslearn: warning: {path} has changed since the study wrote it", file=sys.stderr)
    with publishing(args.out, "tables-command") as staging:
        KINDS[config["kind"]].report(config, args.folder, staging)
    print(f"biaslearn: the report is {args.out / 'report.html'}", file=sys.stderr)
