"""`biaslearn inspect`: print, as JSON, what was read from a table."""

import argparse
import json
import sys

from biaslearn.cli._table_options import add_problem_options, problem_options


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_problem_options(parser)


def run(args: argparse.Namespace) -> None:
    from biaslearn.data.problem import read_problem, summarise

    problem = read_problem(args.data, problem_options(args))
    for note in problem.notes:
        print(f"note: {note}", file=sys.stderr)
    for warning in problem.warnings:
        print(f"warning: {warning}", file=sys.stderr)
    escape = (sys.stdout.encoding or "").lower() != "utf-8"
    print(json.dumps(summarise(problem), indent=2, ensure_ascii=escape, allow_nan=False))
