"""The `biaslearn` command.

Each subcommand is a module here with `add_arguments(parser)` and `run(args)`. Only the one that is
asked for is imported, and it imports heavy libraries inside `run`, so that help answers at once.
"""

import argparse
import importlib
import sys
from collections.abc import Sequence
from typing import Any

from biaslearn import __version__
from biaslearn.errors import exit_status
from biaslearn.startup import collect_garbage_seldom

COMMANDS = {
    "run": "run a bundled study or a study file",
    "tables": "rebuild a study's tables, claims and report from its stored scores",
    "verify": "replay a sample of a stored study and report how it agrees",
    "anova": "compare methods on any table of scores",
    "inspect": "show how a table is read",
    "compare": "find out whether sharing helps on your table",
    "predict": "predict new rows with the model that compare recommended",
    "adapt": "learn new tasks from a few labelled rows, into a new model folder",
    "compress": "train a small net to predict as the model that compare saved",
    "check-method": "test that a method of your own keeps the contract",
    "structure": "learn a Bayesian network for each task of a discrete table",
}


class _StoreOnce(argparse.Action):
    """Refuses a second value, where argparse would keep the last one and say nothing."""

    is_given = False

    def __call__(self, parser: Any, namespace: Any, values: Any, flag: str | None = None) -> None:
        if self.is_given:
            first = getattr(namespace, self.dest)
            raise argparse.ArgumentError(self, f"is given twice, as {first} and as {values}")
        self.is_given = True
        setattr(namespace, self.dest, values)


def _parser(argv: Sequence[str]) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="biaslearn",
        description="Does training related tasks together beat training them apart?",
    )
    parser.add_argument("--version", action="version", version=f"biaslearn {__version__}")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for name, summary in COMMANDS.items():
        command = commands.add_parser(name, help=summary, description=summary)
        if argv and argv[0] == name:
            _define(command, name)
    return parser


def _define(command: argparse.ArgumentParser, name: str) -> None:
    module = importlib.import_module(f"{__name__}.{name.replace('-', '_')}")
    command.register("action", None, _StoreOnce)
    module.add_arguments(command)
    command.set_defaults(handler=module.run)


def help_of(name: str) -> str:
    """What `biaslearn NAME --help` prints."""
    command = argparse.ArgumentParser(f"biaslearn {name}", description=COMMANDS[name])
    _define(command, name)
    return command.format_help()


def main(argv: Sequence[str] | None = None) -> int:
    """Run one command: 0 on success, 2 on bad input, 1 when the work itself fails."""
    if argv is None:
        argv = sys.argv[1:]
        collect_garbage_seldom()
    args = _parser(argv).parse_args(argv)
    return exit_status(lambda: args.handler(args))
