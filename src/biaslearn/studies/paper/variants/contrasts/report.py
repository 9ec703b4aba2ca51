"""The report of a study of contrasts, from its stored scores and diagnostics."""

from pathlib import Path

from biaslearn.errors import InputError
from biaslearn.pipeline.kinds import Config
from biaslearn.stats.design import arrange
from biaslearn.studies.paper.report.stored import read_diagnostics, read_scores
from biaslearn.studies.paper.variants.report import PartScores, write_parts_report


def write_report(config: Config, folder: Path, out: Path) -> None:
    write_parts_report(config, [_part(part, folder) for part in config["parts"]], folder, out)


def _part(part: Config, folder: Path) -> PartScores:
    name, design = part["name"], part["design"]
    designs = arrange(read_scores(folder / "scores.csv", design, part=name))
    measured = read_diagnostics(folder / "diagnostics.csv", design, part=name)
    candidates = {
        (row.method, row.train_size, row.combination_size): int(row.value)
        for row in measured[measured["measurement"] == "candidates"]
        .dropna(subset="value")
        .itertuples()
    }
    if len(candidates) != len(designs) * len(design["methods"]):
        raise InputError(f"{folder / 'diagnostics.csv'}: lacks a count of candidates for {name}")
    families = f" in {design['n_families']} families" if design["n_families"] > 1 else ""
    facts = (
        f"{design['n_functions']} functions{families} on {design['n_datasets']} data sets, with "
        f"{design['input_coding']} inputs, {len(design['architectures'])} architectures and seed "
        f"{design['seed']}."
    )
    return PartScores(name, [part["about"], facts], designs, design["baseline"], candidates)
