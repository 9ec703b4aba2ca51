"""`biaslearn structure`: a Bayesian network for each task of a table."""

import argparse
import sys
from pathlib import Path

from biaslearn.cli._table_options import add_reading_options, print_messages, reading_options


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("data", type=Path, metavar="DATA", help="a table in which every column is a variable")
    add("--task", required=True, metavar="COL", help="the column that names each row's task")
    add("--out", required=True, type=Path, metavar="DIR", help="where the results go")
    add = parser.add_argument_group("columns").add_argument
    add("--drop", action="append", default=[], metavar="A,B", help="columns to leave out")
    add(
        "--categorical",
        action="append",
        default=[],
        metavar="A,B",
        help="columns whose numbers are codes, however many there are",
    )
    add("--bins", type=int, metavar="N", help="cut each continuous column into N ranges")
    add(
        "--incomplete",
        choices=["refuse", "drop", "level"],
        default="refuse",
        help="for missing cells: stop (the default), drop their rows, or make missing a level",
    )
    add = parser.add_argument_group("search").add_argument
    chosen = "(default: chosen on held-out rows)"
    add("--penalty", type=float, metavar="X", help=f"-log(1 - delta); 0 shares nothing {chosen}")
    add("--prior-size", type=float, metavar="X", help=f"BDeu's equivalent sample size {chosen}")
    add(
        "--table-prior-size",
        type=number_or_auto,
        metavar="X",
        help="the one that smooths the probability tables, or auto to choose it on its own "
        "(default: --prior-size if that is given, else auto)",
    )
    add(
        "--arc-cost",
        type=float,
        metavar="X",
        help="what each arc must add to the score, in nats (default: log of the variables' number)",
    )
    add("--max-parents", type=int, default=6, metavar="N", help="for each variable (default: 6)")
    add("--seed", type=int, default=0, metavar="N", help="decides which rows are held out")
    add_reading_options(parser)


def number_or_auto(text: str) -> float | str:
    return text if text == "auto" else float(text)


def run(args: argparse.Namespace) -> None:
    from biaslearn.algorithms.bayes_nets.discrete import discrete_tasks
    from biaslearn.algorithms.bayes_nets.learn import checked_grid, learn
    from biaslearn.algorithms.bayes_nets.output import earlier_networks, summary
    from biaslearn.data.reading import read_table

    grid = checked_grid(
        args.penalty, args.prior_size, args.table_prior_size, args.arc_cost, args.max_parents
    )
    earlier_networks(args.out)  # A folder that cannot be used is refused before the search.
    tasks = discrete_tasks(
        read_table(args.data, reading_options(args)),
        args.task,
        drop=args.drop,
        categorical=args.categorical,
        bins=args.bins,
        incomplete=args.incomplete,
    )
    print_messages(tasks.notes)
    _say(f"searching: {len(tasks.rows)} tasks, {len(tasks.levels)} variables")
    learned = learn(tasks, grid, args.seed, _say)
    learned.save(args.out)
    print(summary(learned))
    print(f"Report: {args.out / 'report.html'}")


def _say(message: str) -> None:
    print(message, file=sys.stderr, flush=True)
