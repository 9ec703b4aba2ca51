"""`biaslearn inspect`: print, as JSON, what was read from a table."""

import argparse
import json
import sys

from biaslearn.cli._table_options import add_table_options, print_messages
from biaslearn.data.options import ProblemOptions


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_table_options(parser)


def run(args: argparse.Namespace) -> None:
    from biaslearn.data.problem import read_problem, summarise

    problem = read_problem(args.data, ProblemOptions.from_keywords(vars(args)))
    print_messages(problem.notes, problem.warnings)
    escape = (sys.stdout.encoding or "").lower() != "utf-8"
    print(json.dumps(summarise(problem), indent=2, ensure_ascii=escape, allow_nan=False))
