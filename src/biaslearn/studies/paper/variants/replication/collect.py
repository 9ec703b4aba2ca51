"""The scores of every seed, in one set of files."""

from pathlib import Path

from biaslearn.pipeline.batches import Batch
from biaslearn.pipeline.kinds import Config
from biaslearn.pipeline.store import Store
from biaslearn.studies.paper.collect import collect_parts
from biaslearn.studies.paper.variants.replication.plan import designs_of


def collect(config: Config, batches: list[Batch], store: Store, out: Path) -> None:
    collect_parts(designs_of(config), "seed", batches, store, out)
