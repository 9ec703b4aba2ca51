"""The options of every command that reads a user's table."""

import argparse
import sys
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from biaslearn.data.problem import ProblemOptions
    from biaslearn.data.reading import ReadOptions


def print_messages(notes: Iterable[str] = (), warnings: Iterable[str] = ()) -> None:
    for kind, messages in (("note", notes), ("warning", warnings)):
        for message in dict.fromkeys(messages):
            print(f"{kind}: {message}", file=sys.stderr)


def add_reading_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("reading the file (seldom needed)").add_argument
    add(
        "--missing",
        action="append",
        default=[],
        metavar="[COL=]CODE",
        help="your own code for a missing value, such as -200; repeat it for several",
    )
    add(
        "--not-missing",
        action="append",
        default=[],
        metavar="WORD",
        help="a word such as NA that is a real label in this file",
    )
    add("--decimal", choices=[".", ","], metavar="MARK", help="the decimal mark: . or ,")
    add("--date-order", choices=["dmy", "mdy", "ymd"], help="how to read 01/02/03")
    add("--last-year", type=int, metavar="YEAR", help="the latest that a two-digit year can mean")
    add("--sheet", metavar="NAME", help="the sheet of a workbook, by name or number")
    add("--header-line", type=int, metavar="N", help="the line that names the columns")
    add("--delimiter", metavar="CHAR", help="what separates cells: one character, or tab")
    add("--encoding", metavar="NAME", help="the text encoding, such as cp1251")
    add("--keep-case", action="store_true", help="labels that differ in letter case are distinct")
    add("--keep-totals", action="store_true", help="rows that sum other rows are data too")


def reading_options(args: argparse.Namespace) -> "ReadOptions":
    from biaslearn.data.reading import ReadOptions

    return ReadOptions(
        missing=args.missing,
        not_missing=args.not_missing,
        decimal=args.decimal,
        date_order=args.date_order,
        sheet=args.sheet,
        header_line=args.header_line,
        delimiter="\t" if args.delimiter in ("tab", "\\t") else args.delimiter,
        encoding=args.encoding,
        keep_case=args.keep_case,
        last_year=args.last_year,
        keep_totals=args.keep_totals,
    )


def add_problem_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("data", metavar="DATA", help="a CSV, TSV, workbook, Parquet or ARFF file")
    add = parser.add_argument_group("tasks (--task with --target, or else --targets)").add_argument
    add("--task", metavar="COL", help="long form: the column that names each row's task")
    add("--target", metavar="COL", help="long form: the column to predict")
    several: dict[str, Any] = {"action": "append", "default": [], "metavar": "A,B"}
    add("--targets", **several, help="wide form: the columns to predict, one for each task")
    add(
        "--kind",
        action="append",
        default=[],
        metavar="[COL=]KIND",
        help="regression, binary or multiclass, for every target or for one (default: inferred)",
    )
    add("--positive", metavar="LABEL", help="the positive class of a binary target")
    add = parser.add_argument_group("columns").add_argument
    add("--group", metavar="COL", help="keep rows that share this value on one side of each split")
    add("--time", metavar="COL", help="test on rows that are later by this column")
    add("--weight", metavar="COL", help="weigh rows by this in training, choosing and scoring")
    add("--drop", **several, help="columns to leave out")
    add("--categorical", **several, help="columns that hold labels, even if they look like numbers")
    add("--numeric", **several, help="columns that hold numbers, even if they look like labels")
    add_reading_options(parser)


def problem_options(args: argparse.Namespace) -> "ProblemOptions":
    from biaslearn.data.problem import ProblemOptions

    return ProblemOptions(
        task=args.task,
        target=args.target,
        targets=args.targets,
        group=args.group,
        time=args.time,
        weight=args.weight,
        drop=args.drop,
        categorical=args.categorical,
        numeric=args.numeric,
        kind=args.kind,
        positive=args.positive,
        reading=reading_options(args),
    )
