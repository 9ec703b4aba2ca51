"""From the stored batches to relations.json, and the tables relations.csv and transfer.csv."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from biaslearn.algorithms.similarity.measures import MEASURES, pairs_frame
from biaslearn.files import read_json, write_json
from biaslearn.pipeline.batches import Batch
from biaslearn.pipeline.store import Store
from biaslearn.report.tables import write_csv
from biaslearn.stats.adjust import benjamini_hochberg
from biaslearn.studies.table.evidence import Evidence
from biaslearn.studies.table.scoring import score_split
from biaslearn.studies.table.source import Source
from biaslearn.studies.table.verdict import Outcome
from biaslearn.tabular.encoding import without_inputs
from biaslearn.tabular.metrics import METRICS

FORMAT_VERSION = 1
FILE_NAME = "relations.json"
_VERDICTS = {1: "helps", 0: "no_evidence", -1: "harms"}


def read_relations(folder: Path) -> dict[str, Any]:
    """What `collect` stored, or nothing if the run related no tasks."""
    path = folder / FILE_NAME
    return read_json(path, FORMAT_VERSION) if path.exists() else {}


def collect_relations(
    config: Mapping[str, Any], source: Source, batches: list[Batch], store: Store, folder: Path
) -> None:
    """`folder` already holds the comparison's evidence."""
    if not batches:
        return
    content: dict[str, Any] = {"format_version": FORMAT_VERSION}
    similarity, *transfers = batches
    if found := store.load(similarity):
        names = [source.problem().tasks[task].name for task in similarity.settings["tasks"]]
        pairs = pairs_frame(names, list(found["matrices"]))
        write_csv(folder / "relations.csv", pairs)
        measured = {name: pairs[name].to_numpy() for name in MEASURES}
        measured |= {key: found[key] for key in ("agreement", "explained")}
        content["similarity"] = {"tasks": names, **{k: _plain(v) for k, v in measured.items()}}
    if transfers:
        frame = _transfer(config, source, transfers, store, Evidence.load(folder))
        write_csv(folder / "transfer.csv", frame)
        content["transfer"] = json.loads(frame.to_json(orient="records", double_precision=15))
    write_json(folder / FILE_NAME, content)


def _plain(values: np.ndarray) -> Any:
    return np.where(np.isfinite(values), values.round(6), np.array(None)).tolist()


def _transfer(
    config: Mapping[str, Any], source: Source, batches: list[Batch], store: Store, main: Evidence
) -> pd.DataFrame:
    """Each helper's predictions are scored and tested as those of any method are."""
    metric, tasks = METRICS[config["metric"]], batches[0].settings["tasks"]
    totals, counts = [], []
    for split in source.tested:
        test = without_inputs(*source.test_rows(split), source.layout(metric)).judged()
        predictions = np.zeros((len(tasks), len(test), test.layout.width))
        for batch in (one for one in batches if one.settings["split"] == split):
            found = store.load(batch)["test"]
            predictions[:, test.spans[batch.settings["helped"]], : found.shape[2]] = found
        summed, count = score_split(source, split, metric, list(predictions))
        totals.append(summed)
        counts.append(count)
    names = [task.name for task in source.problem().tasks]
    by_helper = zip(tasks, np.concatenate(totals).swapaxes(0, 1), strict=True)
    evidence = Evidence(main.about, {names[t]: one for t, one in by_helper}, np.concatenate(counts))
    outcome, rows, tests = Outcome(evidence), [], []
    for helped in dict.fromkeys(batch.settings["helped"] for batch in batches):
        for helper in (task for task in tasks if task != helped):
            tests.append(evidence.compare(names[helper], names[helped], helped))
            scores = [evidence.score(names[task], helped) for task in (helped, helper)]
            rows.append([names[helper], names[helped], *scores, *outcome.gain(tests[-1])])
    columns = ["helper", "helped", "alone", "together", "gain", "ci_low", "ci_high"]
    frame = pd.DataFrame(rows, columns=columns).assign(p_value=[test.p_value for test in tests])
    frame["p_adjusted"] = benjamini_hochberg(frame["p_value"].tolist())
    winners = map(outcome.winner, tests, frame["p_adjusted"])
    return frame.assign(verdict=[_VERDICTS[winner] for winner in winners])
