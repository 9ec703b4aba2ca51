"""The study kind `boolean`: methods compared on the paper's tasks, in the paper's design."""

from pathlib import Path

from biaslearn.files import Arrays
from biaslearn.pipeline.batches import Batch
from biaslearn.pipeline.kinds import Config
from biaslearn.pipeline.store import Store
from biaslearn.studies.paper.checks import complete
from biaslearn.studies.paper.plan import plan
from biaslearn.studies.paper.train import train_batch

__all__ = ["collect", "complete", "compute", "plan", "report"]

COLLECT_SOURCE = ["biaslearn.studies.paper.collect"]
REPORT_SOURCE = ["biaslearn.studies.paper.report"]


def compute(config: Config, batch: Batch, store: Store) -> Arrays:
    return train_batch(batch.settings, [store.load(need) for need in batch.needs])


def collect(config: Config, batches: list[Batch], store: Store, folder: Path) -> None:
    from biaslearn.studies.paper import collect as collecting

    collecting.collect(config, store, folder)


def report(config: Config, folder: Path, out: Path) -> None:
    from biaslearn.studies.paper.report import write_report

    write_report(config, folder, out)
