"""From the stored batches to relations.json, and the tables relations.csv and transfer.csv."""

import json
import math
from collections.abc import Sequence
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from biaslearn.algorithms.similarity.measures import MEASURES, pairs_frame
from biaslearn.files import read_json, write_json
from biaslearn.pipeline.batches import Batch
from biaslearn.pipeline.store import Store
from biaslearn.report.tables import write_csv
from biaslearn.stats.adjust import benjamini_hochberg, holm
from biaslearn.stats.result import Comparison, satterthwaite_df, t_test
from biaslearn.studies.table.evidence import About, Evidence
from biaslearn.studies.table.scoring import score_split
from biaslearn.studies.table.source import Source
from biaslearn.studies.table.verdict import Outcome
from biaslearn.studies.table.work import SimilarityWork, TransferWork, batches_of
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
    source: Source, about: About, batches: list[Batch], store: Store, folder: Path
) -> None:
    """`about` is that of the comparison's evidence."""
    if not (similarities := batches_of(SimilarityWork, batches)):
        return
    content: dict[str, Any] = {"format_version": FORMAT_VERSION}
    [(work, batch)] = similarities
    if found := store.load(batch):
        names = [source.problem().tasks[task].name for task in work.tasks]
        pairs = pairs_frame(names, list(found["matrices"]))
        write_csv(folder / "relations.csv", pairs)
        measured = {name: pairs[name].to_numpy() for name in MEASURES}
        measured |= {key: found[key] for key in ("agreement", "explained")}
        content["similarity"] = {"tasks": names, **{k: _plain(v) for k, v in measured.items()}}
    if batches_of(TransferWork, batches):
        frame = transfer_table(source, batches, store, about)
        write_csv(folder / "transfer.csv", frame)
        content["transfer"] = json.loads(frame.to_json(orient="records", double_precision=15))
    write_json(folder / FILE_NAME, content)


def _plain(values: np.ndarray) -> Any:
    return np.where(np.isfinite(values), values.round(6), np.array(None)).tolist()


def transfer_table(
    source: Source, batches: list[Batch], store: Store, about: About
) -> pd.DataFrame:
    """A row for each ordered pair. `about` is that of the comparison's evidence.

    Any second task restrains a net, even pure noise. So a helper must beat learning alone, and also
    its own shuffled labels, with Holm's adjustment over the tasks that it might help.
    """
    transfers = batches_of(TransferWork, batches)
    tasks, shuffles = transfers[0][0].tasks, transfers[0][0].shuffles
    versions = {task: [f"{task} {n}" for n in range(1 + shuffles)] for task in tasks}
    totals, counts = _scored(source, transfers, store)
    by_version = zip(chain(*versions.values()), totals.swapaxes(0, 1), strict=True)
    evidence = Evidence(about, dict(by_version), counts)
    outcome, rows, tests, controls = Outcome(evidence), [], [], []
    names = [task.name for task in source.problem().tasks]
    for helped in dict.fromkeys(work.helped for work, _ in transfers):
        for helper in (task for task in tasks if task != helped):
            alone, (real, *shuffled) = versions[helped][0], versions[helper]
            tests.append(evidence.compare(real, alone, helped))
            controls.append(against_shuffles(evidence, real, shuffled, helped))
            scores = [evidence.score(version, helped) for version in (alone, real)]
            rows.append([names[helper], names[helped], *scores, *outcome.gain(tests[-1])])
    columns = ["helper", "helped", "alone", "together", "gain", "ci_low", "ci_high"]
    frame = pd.DataFrame(rows, columns=columns).assign(p_value=[test.p_value for test in tests])
    frame["p_adjusted"] = benjamini_hochberg(frame["p_value"].tolist())
    p_shuffled = (
        pd.Series([test.p_value for test in controls]).groupby(frame["helper"]).transform(holm)
    )
    verdicts = [
        "no_evidence" if winner > 0 and beyond <= 0 else _VERDICTS[winner]
        for winner, beyond in zip(
            map(outcome.winner, tests, frame["p_adjusted"]),
            map(outcome.winner, controls, p_shuffled),
            strict=True,
        )
    ]
    gains = [outcome.gain(test)[0] for test in controls]
    return frame.assign(verdict=verdicts, gain_over_shuffled=gains, p_shuffled=p_shuffled)


def against_shuffles(
    evidence: Evidence, real: str, shuffled: Sequence[str], task: int
) -> Comparison:
    """A helper minus the mean of its shuffles.

    Any two nets differ on enough test rows. Where there are several shuffles, their spread is
    therefore added to the uncertainty, with Satterthwaite's degrees of freedom.
    """
    mean = np.mean([evidence.totals[name] for name in shuffled], axis=0)
    both = replace(evidence, totals={"real": evidence.totals[real], "shuffled": mean})
    test, count = both.compare("real", "shuffled", task), len(shuffled)
    if count == 1 or not test.std_error > 0:
        return test
    luck = (1 + 1 / count) * np.var([evidence.score(name, task) for name in shuffled], ddof=1)
    variance = test.std_error**2 + luck
    df = satterthwaite_df((test.std_error**2, test.df), (luck, count - 1))
    return t_test(test.mean_difference, math.sqrt(variance), df, "two-sided")


def _scored(
    source: Source, transfers: list[tuple[TransferWork, Batch]], store: Store
) -> tuple[np.ndarray, np.ndarray]:
    """Every version of every helper, scored as any method is: see `score_split`."""
    first, totals, counts = transfers[0][0], [], []
    metric, count = METRICS[first.metric], len(first.tasks) * (1 + first.shuffles)
    for split in source.tested:
        test = without_inputs(*source.test_rows(split), source.layout(metric)).judged()
        predictions = np.zeros((count, len(test), test.layout.width))
        for work, batch in (pair for pair in transfers if pair[0].split == split):
            found = np.concatenate(store.load(batch)["test"])
            predictions[:, test.spans[work.helped], : found.shape[2]] = found
        summed, counted = score_split(source, split, metric, list(predictions))
        totals.append(summed)
        counts.append(counted)
    return np.concatenate(totals), np.concatenate(counts)
