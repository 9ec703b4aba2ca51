"""The transfer study's report, from its stored scores."""

from pathlib import Path

from biaslearn.errors import InputError
from biaslearn.pipeline.kinds import Config
from biaslearn.stats.design import arrange
from biaslearn.studies.paper.report.stored import read_rows
from biaslearn.studies.paper.variants.report import PartScores, write_parts_report

_KEYS = ["method", "train_size", "combination_size"]


def write_report(config: Config, folder: Path, out: Path) -> None:
    design, path = config["design"], folder / "scores.csv"
    numeric = [*_KEYS[1:], "dataset", "combination", "error", "n_candidates"]
    scores = read_rows(path, design, ["method", "task"], numeric, {})[1].dropna()
    n_new = design["n_functions"] // design["combination_sizes"][0] * config["n_new"]
    planned = {
        (method, size, config["n_sources"] + 1): n_new * design["n_datasets"]
        for method in design["methods"]
        for size in config["train_sizes"]
    }
    valid = scores[scores["error"].between(0, 1)].groupby(_KEYS)
    if valid.size().to_dict() != planned or len(scores) != sum(planned.values()):
        raise InputError(f"{path}: does not hold one error for each method, size and new task")
    about = [
        f"{config['n_sources']} source tasks with {config['source_size']} examples each train "
        "together, and what they share is frozen. A new task then trains on n other examples, and "
        "has n more for stopping and for choosing among the candidates.",
        f"{n_new} new functions on {design['n_datasets']} data sets, with "
        f"{len(design['architectures'])} architectures and seed {design['seed']}.",
    ]
    candidates = valid["n_candidates"].first().astype(int).to_dict()
    part = PartScores("new_tasks", about, arrange(scores), design["baseline"], candidates)
    write_parts_report(config, [part], folder, out)
