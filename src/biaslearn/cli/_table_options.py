"""The flags of every command that reads a user's table, made from the declared options."""

import argparse
import sys
from collections.abc import Iterable
from typing import Any

from biaslearn.data.options import ProblemOptions, ReadOptions
from biaslearn.options import Option, OptionSet


def print_messages(notes: Iterable[str] = (), warnings: Iterable[str] = ()) -> None:
    for kind, messages in (("note", notes), ("warning", warnings)):
        for message in dict.fromkeys(messages):
            print(f"{kind}: {message}", file=sys.stderr)


def _add_group(parser: argparse.ArgumentParser, declared: type[OptionSet]) -> None:
    heading = (declared.__doc__ or "").partition("\n")[0].rstrip(".").lower()
    group = parser.add_argument_group(heading)
    for option in declared.own_options():
        group.add_argument(option.flag, help=option.help, **_parsing(option))


def _parsing(option: Option) -> dict[str, Any]:
    if option.type is bool:
        return {
            "action": argparse.BooleanOptionalAction if option.default is None else "store_true"
        }
    if option.many:
        return {"action": "append", "metavar": option.metavar}
    return {"type": option.type, "metavar": option.metavar, "choices": option.limits.get("enum")}


def add_reading_options(parser: argparse.ArgumentParser) -> None:
    _add_group(parser, ReadOptions)


def reading_options(args: argparse.Namespace) -> ReadOptions:
    return ReadOptions.from_keywords(vars(args))


def add_table_options(parser: argparse.ArgumentParser, *further: type[OptionSet]) -> None:
    parser.add_argument("data", metavar="DATA", help="a CSV, TSV, workbook, Parquet or ARFF file")
    groups: list[type[OptionSet]] = [ProblemOptions, *further, ReadOptions]
    for declared in groups:
        _add_group(parser, declared)
