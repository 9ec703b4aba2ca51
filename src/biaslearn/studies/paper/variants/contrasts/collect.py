"""The scores of every part, in one set of files."""

from pathlib import Path

from biaslearn.pipeline.batches import Batch
from biaslearn.pipeline.kinds import Config
from biaslearn.pipeline.store import Store
from biaslearn.studies.paper.collect import gather, write_parts
from biaslearn.studies.paper.variants.contrasts.neighbour import with_neighbour
from biaslearn.studies.paper.variants.contrasts.plan import NEIGHBOUR, designs_of


def collect(config: Config, batches: list[Batch], store: Store, out: Path) -> None:
    parts = {}
    for part in config["parts"]:
        for seed, design in designs_of(config, part).items():
            nets = gather(design, batches, store)
            parts[part["name"], seed] = with_neighbour(design, nets) if part[NEIGHBOUR] else nets
    write_parts(parts, ["part", "seed"], out)
