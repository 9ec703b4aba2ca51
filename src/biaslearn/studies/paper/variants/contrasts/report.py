"""The report of a study of contrasts, from its stored scores and diagnostics."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from biaslearn.errors import InputError
from biaslearn.pipeline.kinds import Config
from biaslearn.stats.design import Design, arrange
from biaslearn.studies.paper.report.findings import describe_tasks
from biaslearn.studies.paper.report.stored import read_all_scores, read_diagnostics, read_scores
from biaslearn.studies.paper.report.units import unit_of
from biaslearn.studies.paper.variants.contrasts.plan import NEIGHBOUR, as_scored
from biaslearn.studies.paper.variants.report import PartScores, write_parts_report


def write_report(config: Config, folder: Path, out: Path) -> None:
    write_parts_report(config, [_part(part, folder) for part in config["parts"]], folder, out)


def _part(part: Config, folder: Path) -> PartScores:
    name, design, seeds = part["name"], as_scored(part), part.get("seeds", [])
    if seeds:
        by_seed = read_all_scores(
            folder / "scores.csv", dict.fromkeys(seeds, design), "seed", part=name
        )
        designs = [_over_seeds(same) for same in zip(*map(arrange, by_seed.values()), strict=True)]
    else:
        designs = arrange(read_scores(folder / "scores.csv", design, part=name))
    measured = read_diagnostics(folder / "diagnostics.csv", design, part=name)
    candidates = {
        (row.method, row.train_size, row.combination_size): int(row.value)
        for row in measured[measured["measurement"] == "candidates"]
        .dropna(subset="value")
        .itertuples()
    }
    if part.get(NEIGHBOUR):
        candidates |= {(NEIGHBOUR, *one.split.values()): 1 for one in designs}
    if len(candidates) != len(designs) * len(design["methods"]):
        raise InputError(f"{folder / 'diagnostics.csv'}: lacks a count of candidates for {name}")
    about = [part["about"], _facts(design, seeds)]
    return PartScores(name, about, designs, design["baseline"], candidates, seeds, unit_of(design))


def _over_seeds(designs: Sequence[Design]) -> Design:
    """Each seed's mean errors as one data set and combination, which takes the paired t test."""
    means = {
        method: np.array([[design.errors[method].mean()] for design in designs])
        for method in designs[0].errors
    }
    return Design(designs[0].split, means, np.zeros(1, int))


def _facts(design: Config, seeds: Sequence[int]) -> str:
    drawn = f"Tests are paired over {len(seeds)} seeds" if seeds else f"Seed {design['seed']}"
    return f"{describe_tasks(design)}. {len(design['architectures'])} architectures. {drawn}."
