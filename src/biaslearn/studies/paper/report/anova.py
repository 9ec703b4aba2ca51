"""comparisons.csv and anova/, from the stored scores."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from biaslearn.report.comparisons import write_anova_files
from biaslearn.stats.comparisons import compare_designs
from biaslearn.stats.design import arrange
from biaslearn.studies.paper.report.stored import read_scores


def write_anova(config: Mapping[str, Any], folder: Path, out: Path) -> None:
    scores = read_scores(folder / "scores.csv", config)
    write_anova_files(out, compare_designs(arrange(scores), config["baseline"]))
