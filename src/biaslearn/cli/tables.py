import argparse
import sys
from pathlib import Path


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", type=Path, metavar="FOLDER", help="a finished study")
    parser.add_argument("--out", type=Path, required=True, metavar="DIR")


def run(args: argparse.Namespace) -> None:
    from biaslearn.outputs import publishing
    from biaslearn.pipeline.kinds import kind_of
    from biaslearn.pipeline.provenance import altered, stored_config

    config = stored_config(args.folder)
    for path in altered(args.folder):
        print(f"biaslearn: warning: {path} has changed since the study wrote it", file=sys.stderr)
    with publishing(args.out, "tables-command") as staging:
        kind_of(config).report(config, args.folder, staging)
    print(f"biaslearn: the report is {args.out / 'report.html'}", file=sys.stderr)
