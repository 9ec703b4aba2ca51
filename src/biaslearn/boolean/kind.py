"""The study kind `boolean`: methods compared on the paper's tasks, in the paper's design."""

from pathlib import Path

from biaslearn.boolean.checks import complete
from biaslearn.boolean.fitting import train_batch
from biaslearn.boolean.plan import plan
from biaslearn.files import Arrays
from biaslearn.study.batches import Batch
from biaslearn.study.kinds import Config
from biaslearn.study.store import Store

__all__ = ["collect", "complete", "compute", "plan", "report"]

COLLECT_SOURCE = ["biaslearn.boolean.collecting"]
REPORT_SOURCE = ["biaslearn.paper.report"]


def compute(config: Config, batch: Batch, store: Store) -> Arrays:
    return train_batch(batch.settings, [store.load(need) for need in batch.needs])


def collect(config: Config, batches: list[Batch], store: Store, folder: Path) -> None:
    from biaslearn.boolean import collecting

    collecting.collect(config, store, folder)


def report(config: Config, folder: Path, out: Path) -> None:
    from biaslearn.paper.report import write_report

    write_report(config, folder, out)
