"""`biaslearn anova`: the crossed analysis of variance on any table of scores."""

import argparse
from pathlib import Path
from typing import TYPE_CHECKING

from biaslearn.cli._table_options import add_reading_options, reading_options
from biaslearn.errors import InputError, say

if TYPE_CHECKING:
    from biaslearn.stats.comparisons import Comparisons

# Each pair of methods has an analysis and a file of its own.
_MAX_METHODS = 200


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "scores",
        type=Path,
        metavar="SCORES.csv",
        help="a table with the columns method, dataset, combination, task and error (lower is "
        "better); train_size and combination_size, if present, split the analysis",
    )
    parser.add_argument(
        "--baseline", required=True, metavar="NAME", help="the method that the others should beat"
    )
    parser.add_argument(
        "--out", required=True, type=Path, metavar="DIR", help="gets comparisons.csv and anova/"
    )
    add_reading_options(parser)


def run(args: argparse.Namespace) -> None:
    from dataclasses import replace

    from biaslearn.data.reading import read_table
    from biaslearn.data.reading.spelling import match_labels, tidy_label
    from biaslearn.outputs import publishing
    from biaslearn.report.comparisons import write_comparisons
    from biaslearn.stats.comparisons import compare_methods
    from biaslearn.stats.design import LABELS, SPLITS

    result = args.out / "comparisons.csv"
    if result.resolve() == args.scores.resolve():
        raise InputError(f"{args.scores}: would be overwritten by the result; choose another --out")
    options = reading_options(args)
    # Every score needs all of its labels, so NA among them is a name.
    names = (f"{column}={word}" for column in LABELS for word in ("NA", "null", "nan", "nat"))
    options = replace(options, not_missing=(*options.not_missing, *names, args.baseline))
    # A method may score the mean of the others, so totals are sought only if a row lacks a label.
    table = read_table(args.scores, replace(options, keep_totals=True))
    if table.frame(labels=LABELS).isna().any(axis=None):
        table = read_table(args.scores, options)
    scores = table.frame(labels=[*filter(table.has, SPLITS), *LABELS], numeric=["error"])
    for note in table.notes:
        say(f"note: {note}")
    methods = list(scores["method"].cat.categories)
    if len(methods) > _MAX_METHODS:
        raise InputError(
            f"{table.source}: has {len(methods):,} methods, and the most is {_MAX_METHODS}"
        )
    (match,) = match_labels([tidy_label(args.baseline)], methods, options.keep_case)
    try:
        comparisons = compare_methods(scores, methods[match] if match >= 0 else args.baseline)
    except InputError as error:
        raise InputError(f"{table.source}: {error}") from None
    with publishing(args.out, "anova") as staging:
        write_comparisons(staging, comparisons)
    print(_summary(comparisons))
    say(f"wrote {result} and {args.out / 'anova'}")


def _summary(comparisons: "Comparisons") -> str:
    from biaslearn.report.escape import printable

    frame = comparisons.frame
    shown = [*comparisons.names, "alternative", "mean_difference", "ci_low", "ci_high"]
    shown += ["p_value", "p_holm", *(["note"] if frame["note"].ne("").any() else [])]
    return printable(frame[shown].to_string(index=False, float_format="{:.3g}".format, na_rep=""))
