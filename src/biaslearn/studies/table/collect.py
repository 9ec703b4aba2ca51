"""From the stored batches to the evidence and the saved model: choose, score, save."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from biaslearn.pipeline.batches import Batch
from biaslearn.pipeline.store import Store
from biaslearn.report.tables import write_csv
from biaslearn.studies.table.choosing import choose
from biaslearn.studies.table.learning_curve import learning_curve
from biaslearn.studies.table.relations.collect import collect_relations
from biaslearn.studies.table.request import read_request
from biaslearn.studies.table.saving import save
from biaslearn.studies.table.scoring import score, score_table


def collect(config: Mapping[str, Any], batches: list[Batch], store: Store, out: Path) -> None:
    request = read_request(config)
    choices = choose(request, batches, store)
    evidence = score(request, choices)
    write_csv(out / "scores.csv", score_table(request, evidence))
    evidence.about["model"] = save(request, choices, out)
    if request.options.new_tasks:
        curve = learning_curve(request, batches, store)
        write_csv(out / "new_tasks.csv", curve)
        evidence.about["new_tasks"] = curve.replace(np.nan, None).to_dict("list")
    evidence.save(out)
    collect_relations(request.source, evidence.about, batches, store, out)
