"""`biaslearn predict`: apply the model that `compare` saved to new rows."""

import argparse
import sys
from pathlib import Path

from biaslearn.cli._table_options import add_reading_options, reading_options
from biaslearn.errors import InputError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("model", type=Path, metavar="DIR", help="the folder that compare wrote")
    parser.add_argument("data", type=Path, metavar="NEW_DATA", help="the rows to predict")
    parser.add_argument(
        "--out", type=Path, required=True, metavar="FILE", help="the CSV file to write"
    )
    add_reading_options(parser)


def run(args: argparse.Namespace) -> None:
    from biaslearn.messages import counted
    from biaslearn.report.tables import write_csv
    from biaslearn.tabular.prediction import predict_table
    from biaslearn.tabular.saving import FILE_NAME, SavedModel

    saved = SavedModel.load(args.model)
    table = saved.schema.read(args.data, reading_options(args))
    if args.out.is_dir():
        raise InputError(f"{args.out}: is a folder; --out takes the name of a CSV file")
    for path in (args.data, args.model, args.model / FILE_NAME):
        if args.out.exists() and path.exists() and args.out.samefile(path):
            raise InputError(f"{args.out}: is being read, so --out must name another file")
    frame, warnings = predict_table(saved, table)
    write_csv(args.out, frame)
    for note in dict.fromkeys(table.notes):
        print(f"note: {note}", file=sys.stderr)
    for warning in warnings:
        print(f"warning: {warning}", file=sys.stderr)
    print(f"{args.out}: {counted(len(frame), 'row')} predicted by {saved.method}", file=sys.stderr)
