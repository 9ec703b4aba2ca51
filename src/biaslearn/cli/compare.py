"""`biaslearn compare`: find out whether sharing helps on a table."""

import argparse
import sys
from pathlib import Path
from typing import Any

from biaslearn.cli._run_options import add_run_options, run_options
from biaslearn.cli._table_options import add_table_options, print_messages
from biaslearn.studies.table.options import CompareOptions


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--out", type=Path, required=True, metavar="DIR", help="for the report and the model"
    )
    add_table_options(parser, CompareOptions)
    add_run_options(parser)


def config_of(args: argparse.Namespace) -> dict[str, Any]:
    return CompareOptions.from_keywords(vars(args)).config(Path(args.data))


def run(args: argparse.Namespace) -> int:
    options = run_options(args)

    from biaslearn.api.request import run_comparison
    from biaslearn.studies.table.report import summary

    status = run_comparison(config_of(args), args.out, options, print_messages)
    if status == 0 and not args.dry_run:
        text = f"{summary(args.out)}\n\nThe full report is {args.out / 'report.html'}"
        encoding = sys.stdout.encoding or "utf-8"
        print(text.encode(encoding, "backslashreplace").decode(encoding))
    return status
