"""`biaslearn compress`: train a small net to predict as the model that `compare` saved."""

import argparse
import sys
from pathlib import Path
from typing import Any

from biaslearn.cli._run_options import add_plugin_option, positive
from biaslearn.cli._table_options import add_reading_options, print_messages, reading_options
from biaslearn.errors import InputError

_POOR_AGREEMENT, _LARGE_DIFFERENCE = 0.9, 0.25
_MAX_SYNTHETIC_ROWS, _MAX_HIDDEN, _MAX_EPOCHS = 2_000_000, 4096, 100_000


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("model", type=Path, metavar="DIR", help="the folder that compare wrote")
    add("--unlabelled", type=Path, metavar="FILE", help="more real rows; they need no labels")
    add("--out", type=Path, metavar="DIR", help="for the small model (default: DIR/compressed)")
    add("--data", type=Path, metavar="FILE", help="the table that compare read, if it has moved")
    add("--synthetic-rows", type=positive, metavar="N", help="over all tasks (default: 20,000)")
    add("--hidden", type=positive, metavar="N", help="units (default: 32; fewer for a small model)")
    add("--epochs", type=positive, metavar="N", help="at most (default: 1,000)")
    add("--seed", type=int, default=0, metavar="N", help="default: 0")
    add_plugin_option(parser)
    add_reading_options(parser)


def run(args: argparse.Namespace) -> None:
    from biaslearn.training import runtime

    runtime.use_one_thread()
    runtime.use_compilation_cache()

    from biaslearn.algorithms.ensembles.mimic import EPOCHS, SYNTHETIC_ROWS
    from biaslearn.outputs import publishing
    from biaslearn.plugins import use_plugins
    from biaslearn.studies.table.training_file import training_file
    from biaslearn.tabular.compressing import REPORT, compress_saved
    from biaslearn.tabular.saving import FILE_NAME, SavedModel

    use_plugins(args.plugin)
    saved = SavedModel.load(args.model)
    folder = args.model if args.model.is_dir() else args.model.parent
    out = args.out or folder / "compressed"
    if out.exists() and not out.is_dir():
        raise InputError(f"{out}: is a file; --out takes the name of a folder")
    taken = (out / FILE_NAME).exists() and not (out / REPORT).exists()
    if taken or out.resolve() == folder.resolve():
        raise InputError(f"{out}: holds a model that would be lost; choose another --out")

    limits = {
        "--synthetic-rows": (args.synthetic_rows, _MAX_SYNTHETIC_ROWS),
        "--hidden": (args.hidden, _MAX_HIDDEN),
        "--epochs": (args.epochs, _MAX_EPOCHS),
    }
    for option, (value, limit) in limits.items():
        if value and value > limit:
            raise InputError(f"{option} can be at most {limit:,}, not {value:,}")

    tables = []
    if data := args.data or training_file(folder):
        tables.append(saved.schema.read(data, saved.schema.options.reading))
    elif args.unlabelled:
        print("note: compare's table was not found, so only --unlabelled is used", file=sys.stderr)
    else:
        raise InputError(
            f"{folder}: the table that compare read was not found; name it with --data FILE, "
            "or give other rows with --unlabelled FILE"
        )
    if args.unlabelled:
        tables.append(saved.schema.read(args.unlabelled, reading_options(args)))
    print(f"Training a small net to predict as {saved.method} does", file=sys.stderr)
    sizes = (args.synthetic_rows or SYNTHETIC_ROWS, args.hidden, args.epochs or EPOCHS)
    compressed = compress_saved(saved, tables, *sizes, args.seed)
    with publishing(out, "compress") as staging:
        compressed.save(staging)
    print_messages(
        notes=[note for table in tables for note in table.notes],
        warnings=[warning for table in tables for warning in table.contradictions()],
    )
    text = f"{_summary(compressed.facts)}\nThe small model is in {out}; the original is unchanged."
    encoding = sys.stdout.encoding or "utf-8"
    print(text.encode(encoding, "backslashreplace").decode(encoding))
    print_messages(warnings=_warnings(compressed.facts))


def _summary(facts: dict[str, Any]) -> str:
    from biaslearn.messages import counted, shown

    before, after = (1000 * facts[f"{side}_seconds"] for side in ("original", "compressed"))
    lines = [
        f"Size: {facts['original_bytes']:,} bytes before, and {facts['compressed_bytes']:,} after.",
        f"Time for 1,000 rows: {before:,.2f} ms before, and {after:,.2f} ms after.",
        f"On {counted(facts['checked_rows'], 'real row')} that the net never saw:",
    ]
    for target, found in facts["agreement"].items():
        difference = f"differ from the original's by {found['rms_difference']:.3g} (RMS)"
        lines.append(
            f"  {shown(target)}: the same class in {found['same_class']:.1%}; "
            f"probabilities {difference}"
            if "same_class" in found
            else f"  {shown(target)}: predictions {difference}, whose standard deviation is "
            f"{found['original_deviation']:.3g}"
        )
    return "\n".join(lines)


def _warnings(facts: dict[str, Any]) -> list[str]:
    found = []
    if facts["compressed_bytes"] >= facts["original_bytes"]:
        found.append("the original is already the smaller model, so keep using it")
    if any(
        one["same_class"] < _POOR_AGREEMENT
        if "same_class" in one
        else one["rms_difference"] > _LARGE_DIFFERENCE * one["original_deviation"] > 0
        for one in facts["agreement"].values()
    ):
        found.append("the net agrees poorly; try more --hidden, --synthetic-rows or --epochs")
    return found
