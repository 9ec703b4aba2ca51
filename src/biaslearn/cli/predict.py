"""`biaslearn predict`: apply the model that `compare` saved to new rows."""

import argparse
import sys
from pathlib import Path

from biaslearn.cli._run_options import add_plugin_option
from biaslearn.cli._table_options import add_reading_options, print_messages, reading_options
from biaslearn.errors import InputError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("model", type=Path, metavar="DIR", help="the folder that compare wrote")
    parser.add_argument("data", type=Path, metavar="NEW_DATA", help="the rows to predict")
    parser.add_argument(
        "--out", type=Path, required=True, metavar="FILE", help="the CSV file to write"
    )
    parser.add_argument(
        "--interval", type=float, metavar="LEVEL", help="add intervals that hold this share, as 0.9"
    )
    parser.add_argument(
        "--new-tasks", action="store_true", help="also predict tasks that training never saw"
    )
    add_plugin_option(parser)
    parser.add_argument(
        "--no-formula-guard",
        action="store_true",
        help="put no apostrophe before cells such as +ve, which a spreadsheet would run",
    )
    add_reading_options(parser)


def run(args: argparse.Namespace) -> None:
    from biaslearn.messages import counted
    from biaslearn.outputs import publishing_file
    from biaslearn.plugins import use_plugins
    from biaslearn.tabular.prediction import predict
    from biaslearn.tabular.prediction_file import write_predictions
    from biaslearn.tabular.saving import FILE_NAME, SavedModel

    use_plugins(args.plugin)
    saved = SavedModel.load(args.model)
    if args.out.is_dir():
        raise InputError(f"{args.out}: is a folder; --out takes the name of a CSV file")
    for path in (args.data, args.model, args.model / FILE_NAME):
        if args.out.exists() and path.exists() and args.out.samefile(path):
            raise InputError(f"{args.out}: is being read, so --out must name another file")
    predictions = predict(
        saved, args.data, reading_options(args), interval=args.interval, new_tasks=args.new_tasks
    )
    with publishing_file(args.out) as scratch, scratch.open("wb") as stream:
        changes = write_predictions(stream, predictions, guard=not args.no_formula_guard)
    print_messages(predictions.table.notes, predictions.warnings + changes)
    rows = counted(len(predictions.table), "row")
    print(f"{args.out}: {rows} predicted by {saved.method}", file=sys.stderr)
