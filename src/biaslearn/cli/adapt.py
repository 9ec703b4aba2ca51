"""`biaslearn adapt`: learn new tasks from a few labelled rows."""

import argparse
import sys
from pathlib import Path

from biaslearn.cli._run_options import add_plugin_option
from biaslearn.cli._table_options import add_reading_options, print_messages, reading_options


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("model", type=Path, metavar="DIR", help="the folder that compare or adapt wrote")
    add("data", type=Path, metavar="LABELLED_ROWS", help="rows of the new tasks, with the target")
    add("--out", type=Path, required=True, metavar="DIR2", help="for the model of all the tasks")
    add_plugin_option(parser)
    add_reading_options(parser)


def run(args: argparse.Namespace) -> None:
    from biaslearn.errors import InputError
    from biaslearn.messages import counted, listed
    from biaslearn.plugins import use_plugins
    from biaslearn.tabular.adapting import adapt
    from biaslearn.tabular.saving import SavedModel

    use_plugins(args.plugin)
    saved = SavedModel.load(args.model)
    if args.out.resolve() == (args.model if args.model.is_dir() else args.model.parent).resolve():
        raise InputError(f"{args.out}: holds the model that is being read; choose another --out")
    found = adapt(saved, args.data, reading_options(args))
    found.saved.publish(args.out)
    print_messages(found.notes, found.warnings)
    rows = counted(sum(found.rows.values()), "row")
    print(f"{args.out}: learned {listed(list(found.rows))} from {rows}", file=sys.stderr)
