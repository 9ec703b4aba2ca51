"""Each table's usual folder, and from those suite.csv and scores.csv."""

import shutil
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path

import pandas as pd

from biaslearn.errors import InputError
from biaslearn.files import Arrays
from biaslearn.pipeline import index, provenance
from biaslearn.pipeline.batches import Batch
from biaslearn.pipeline.kinds import Config
from biaslearn.pipeline.store import Store
from biaslearn.report.tables import write_csv
from biaslearn.studies.suite.plan import cause_of, config_of
from biaslearn.studies.suite.train import ERROR, PASSING_ERRORS
from biaslearn.studies.table import collect as table_collect
from biaslearn.studies.table.evidence import Evidence
from biaslearn.studies.table.report import write_report
from biaslearn.studies.table.verdict import Outcome

FAILED = "failed"
_VERDICT = ("verdict", "gain", "ci_low", "ci_high", "p_value", "simplest", "recommended")
_COLUMNS = ("table", *_VERDICT, "metric", "split", "rows", "tasks", "error")
_SCORE_COLUMNS = ("table", "method", "metric", "score", "loss")


@dataclass(frozen=True)
class _TableStore(Store):
    """A suite's store, read by the batches of one table's own study."""

    stored_as: Mapping[Batch, Batch]

    def load(self, batch: Batch) -> Arrays:
        return super().load(self.stored_as[batch])


def collect(config: Config, batches: list[Batch], store: Store, out: Path) -> None:
    verdicts, scores = [], []
    for table in config["tables"]:
        name, folder = table["name"], out / "tables" / table["name"]
        own = [batch for batch in batches if batch.settings["table"] == name]
        try:
            _write_folder(config_of(config, table), own, store, folder)
        except PASSING_ERRORS:
            raise
        except Exception as error:
            shutil.rmtree(folder, ignore_errors=True)
            verdicts.append({"table": name, "verdict": FAILED, "error": cause_of(error, config)})
            continue
        outcome = Outcome(Evidence.load(folder))
        found, about = outcome.to_json(), outcome.about
        verdicts.append(
            found | {"table": name, "rows": about["rows"], "tasks": len(about["tasks"])}
        )
        for method, score in found["scores"].items():
            # Every metric in which more is better has 1 for its best value.
            loss = 1 - score if found["higher_is_better"] and score is not None else score
            scores.append((name, method, found["metric"], score, loss))
    frame = pd.DataFrame(verdicts, columns=_COLUMNS)
    write_csv(out / "suite.csv", frame.astype({"rows": "Int64", "tasks": "Int64"}))
    write_csv(out / "scores.csv", pd.DataFrame(scores, columns=_SCORE_COLUMNS))


def _write_folder(config: Config, batches: list[Batch], store: Store, folder: Path) -> None:
    stored_as = {replace(batch, settings=batch.settings["work"]): batch for batch in batches}
    lines, records = [], []
    for own, batch in stored_as.items():
        arrays, record = store.read(batch.key)
        if ERROR in arrays:
            raise InputError(str(arrays[ERROR]))
        lines.append(index.line(own, arrays, record))
        records.append(record)
    folder.mkdir(parents=True)
    table_collect.collect(config, list(stored_as), _TableStore(store.folder, stored_as), folder)
    index.write(folder, lines)
    provenance.write(folder, config, records)
    write_report(config, folder, folder)
