"""Learned networks as a user gets them: as an object, and as a folder with a report."""

import math
import os
import shutil
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import pandas as pd
from matplotlib.figure import Figure

from biaslearn.algorithms.bayes_nets.diagram import draw_arcs, holders_of
from biaslearn.algorithms.bayes_nets.export import bif, plain_names, xmlbif
from biaslearn.algorithms.bayes_nets.moves import EXACT_TASKS
from biaslearn.algorithms.bayes_nets.pgmpy_models import from_pgmpy
from biaslearn.errors import InputError
from biaslearn.files import read_json, write_json, write_text
from biaslearn.outputs import publishing
from biaslearn.report.figures import new_figure, style, write_figure
from biaslearn.report.page import Page
from biaslearn.report.tables import write_csv

if TYPE_CHECKING:
    from pgmpy.models import DiscreteBayesianNetwork

FORMAT_VERSION = 1
_INDEX = "structure.json"
_OUTPUTS = (
    "networks",
    "arcs.csv",
    "arcs.dot",
    "arcs.svg",
    "arcs.png",
    "held_out.csv",
    "report.html",
)
_LARGE_PRIOR = (
    " So large a prior size adds false arcs. To smooth the tables more, leave --prior-size out, and"
    " give --table-prior-size."
)
_FORMATS = {".bif": bif, ".xmlbif": xmlbif}


@dataclass(frozen=True, eq=False)
class LearnedStructure:
    """What `learn_structure` returns.

    Attributes:
        networks: for each task, a fitted pgmpy network with the table's own names and levels.
        arcs: one row for each `task, parent, child`, and whether every task has it (`shared`).
        penalty: the chosen −log(1 − δ).
        prior_size: the chosen equivalent sample size of the BDeu score.
        held_out: `prior_size, penalty, log_likelihood` of every setting tried, in nats a row.
        notes: what was inferred or left out in reading the table.
        table_prior_size: the prior size that smoothed the tables, if they had one of their own.
            `held_out` then has that column too, with the best size for each setting.
        arc_cost: what the score charged for each arc, in nats.

    Example:
        >>> import pandas as pd
        >>> from biaslearn import learn_structure
        >>> rain = [0, 1] * 40
        >>> days = pd.DataFrame({"town": ["a"] * 40 + ["b"] * 40, "rain": rain, "wet": rain})
        >>> list(learn_structure(days, "town").networks["a"].edges)
        [('rain', 'wet')]
    """

    networks: "dict[str, DiscreteBayesianNetwork]"
    arcs: pd.DataFrame
    penalty: float
    prior_size: float
    held_out: pd.DataFrame
    notes: list[str]
    table_prior_size: float | None = None
    arc_cost: float = 0.0

    def save(self, folder: str | os.PathLike[str]) -> None:
        """Write the networks, the diagram and the report, as `biaslearn structure` does."""
        earlier_networks(Path(folder))  # Refuses a folder that holds something else's results.
        with publishing(Path(folder), "structure") as staging:
            _write_folder(self, staging)


def earlier_networks(folder: Path) -> list[Path]:
    """The networks of the run that `folder` holds. Files that no such run wrote are refused."""
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder}: is a file, not a folder")
    if not (folder / _INDEX).exists():
        if clashes := [name for name in _OUTPUTS if (folder / name).exists()]:
            raise InputError(
                f"{folder}: holds {', '.join(clashes)} from something else; choose another folder"
            )
        return []
    stems = read_json(folder / _INDEX, FORMAT_VERSION).get("tasks", {}).values()
    return [
        path for path in folder.glob("networks/*") if path.suffix in _FORMATS and path.stem in stems
    ]


def _write_folder(learned: LearnedStructure, folder: Path) -> None:
    stems = plain_names(learned.networks)
    texts = {}
    for task, model in learned.networks.items():
        network, levels = from_pgmpy(model)
        for suffix, text_of in _FORMATS.items():
            texts[folder / "networks" / (stems[task] + suffix)] = text_of(network, levels, task)
    diagram, dot = draw_arcs(learned.arcs, list(levels), list(stems))
    variables = {
        name: {"bif_name": plain, "levels": plain_names(levels[name])}
        for name, plain in plain_names(levels).items()
    }
    index = {
        "format_version": FORMAT_VERSION,
        "penalty": learned.penalty,
        "delta": -math.expm1(-learned.penalty),
        "prior_size": learned.prior_size,
        "table_prior_size": learned.table_prior_size or learned.prior_size,
        "arc_cost": learned.arc_cost,
        "tasks": stems,
        "variables": variables,
        "notes": learned.notes,
    }
    write_json(folder / _INDEX, index)
    for path, text in texts.items():
        write_text(path, text)
    write_csv(folder / "arcs.csv", learned.arcs)
    write_csv(folder / "held_out.csv", learned.held_out)
    write_text(folder / "arcs.dot", dot)
    write_figure(folder / "arcs.svg", diagram)
    write_figure(folder / "arcs.png", diagram)
    _page(learned, diagram).write(folder / "report.html")


def summary(learned: LearnedStructure) -> str:
    arcs = learned.arcs.drop_duplicates(["parent", "child"])
    delta = f"1 − δ = exp(−{learned.penalty:g})" if learned.penalty else "δ = 0: learned apart"
    tables = f", and {learned.table_prior_size:g} for tables" if learned.table_prior_size else ""
    return (
        f"Arcs in all {len(learned.networks)} tasks: {arcs['shared'].sum()}. "
        f"Arcs in only some: {(~arcs['shared']).sum()}. "
        f"Penalty {learned.penalty:g} ({delta}), arc cost {learned.arc_cost:.3g}, "
        f"prior size {learned.prior_size:g}{tables}."
        + (_LARGE_PRIOR if learned.prior_size >= 10 else "")
    )


def _page(learned: LearnedStructure, diagram: Figure) -> Page:
    page = Page("Bayesian networks, learned together")
    page.callout(summary(learned))
    page.figure(
        diagram,
        "The variables, with solid arrows for shared arcs and dashed ones for the others",
        "Different graphs can fit the same data equally well, so an arrow's direction is often "
        "arbitrary, and is no evidence of cause. An arc that one task needs may also be given to "
        "the others, if it costs them less than the penalty.",
    )
    tasks = len(learned.networks)
    specific = [
        (parent, child, len(own), ", ".join(own))
        for (parent, child), own in holders_of(learned.arcs)
        if len(own) < tasks
    ]
    if specific:
        frame = pd.DataFrame(specific, columns=["Parent", "Child", "Tasks", "Which"])
        page.table(frame, folded="Every arc that only some tasks have")
    if len(learned.held_out) > 1:
        page.section("Choice of settings")
        page.figure(
            _held_out_figure(learned.held_out),
            "Held-out log-likelihood against the penalty, with a line for each prior size",
            "A fifth of each task's rows was held out. The highest point was chosen, and the "
            "networks were then learned from all rows. Since these rows made the choice, its lead "
            "over a penalty of 0 is optimistic, and is not a test that sharing helps.",
        )
    notes = list(learned.notes)
    if tasks > EXACT_TASKS:
        notes.append(f"with more than {EXACT_TASKS} tasks, the search tries only some joint moves")
    if not shutil.which("dot"):
        notes.append("arcs may pass behind boxes; install Graphviz for a clearer diagram")
    if notes:
        page.section("Notes")
        page.bullets(notes)
    return page


def _held_out_figure(held_out: pd.DataFrame) -> Figure:
    figure, axes = new_figure(width=6.5)
    for index, (prior_size, line) in enumerate(held_out.groupby("prior_size")):
        penalties = [f"{penalty:g}" for penalty in line["penalty"]]
        axes.plot(penalties, line["log_likelihood"], label=f"{prior_size:g}", **style(index))
    axes.set(xlabel="penalty, −log(1 − δ)", ylabel="held-out log-likelihood (nats a row)")
    axes.ticklabel_format(axis="y", useOffset=False)
    figure.legend(title="prior size", frameon=False, loc="outside right upper")
    return figure
