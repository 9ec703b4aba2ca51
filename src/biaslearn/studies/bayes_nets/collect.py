"""From the trials' batches to the stored scores."""

from pathlib import Path

from biaslearn.pipeline.batches import Batch
from biaslearn.pipeline.kinds import Config
from biaslearn.pipeline.store import Store
from biaslearn.report.tables import write_csv
from biaslearn.studies.bayes_nets.train import COORDINATES


def collect(config: Config, batches: list[Batch], store: Store, out: Path) -> None:
    write_csv(out / "scores.csv", store.table(batches, COORDINATES, "scores"))
    tried = store.table(batches, COORDINATES, "validation")
    settings = ["network", "relation", "method", "prior_size", "penalty"]
    curves = tried.groupby(settings, as_index=False)["log_likelihood"].mean()
    write_csv(out / "diagnostics.csv", curves)
