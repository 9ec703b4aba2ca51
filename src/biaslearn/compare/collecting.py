"""From stored batches to choices, then scores, and the saved model."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from biaslearn.compare import learners
from biaslearn.compare.choosing import RECOMMENDED, procedures, variant_name
from biaslearn.compare.encoding import labelled_rows
from biaslearn.compare.evidence import Evidence
from biaslearn.compare.metrics import METRICS
from biaslearn.compare.planning import budget_of, obstacles
from biaslearn.compare.saving import SavedModel, from_arrays, json_of
from biaslearn.compare.scoring import score_split
from biaslearn.compare.source import AS_GIVEN, OTHER_ROLES, Source, Variant
from biaslearn.data.encoding import Encoder
from biaslearn.files import Arrays
from biaslearn.report.tables import write_csv
from biaslearn.selection import Score, choose
from biaslearn.study.batches import Batch
from biaslearn.study.store import Store


def collect(
    config: Mapping[str, Any], source: Source, batches: list[Batch], store: Store, folder: Path
) -> None:
    metric, skipped = METRICS[config["metric"]], obstacles(config, source, AS_GIVEN)
    by_split: dict[tuple[Variant, int], dict[str, Batch]] = defaultdict(dict)
    for batch in batches:
        settings = batch.settings
        by_split[tuple(settings["variant"]), settings["split"]][settings["method"]] = batch
        # A method is judged on every fold or on none.
        if not settings["variant"] and not _trained(store.load(batch)):
            skipped[settings["method"]] = "its training diverged"
    sides = {name: learners.get(name).side for name in config["methods"] if name not in skipped}

    choices, totals, counts, folds = [], [], [], []
    for split in range(len(source.splits)):
        results = {
            variant: {name: store.load(batch) for name, batch in by_split[variant, split].items()}
            for variant in source.variants
        }
        chosen = {
            variant: procedures({name: _score(one) for name, one in found.items()}, sides)
            for variant, found in results.items()
        }
        choices.append(chosen[AS_GIVEN])
        models = {name: results[AS_GIVEN][name] for name in sides}
        models |= {procedure: models[name] for procedure, name in chosen[AS_GIVEN].items()}
        for variant in source.variants[1:]:
            models[variant_name(*variant)] = results[variant][chosen[variant][RECOMMENDED]]
        if split in source.tested:
            summed, count = score_split(source, split, metric, [m["test"] for m in models.values()])
            totals.append(summed)
            counts.append(count)
            folds += [len(totals)] * len(count)

    # `models` is now the final split's, which trained on every row.
    problem, recommended = source.problem(), choices[-1][RECOMMENDED]
    about = _facts(config, source) | {
        "methods": {
            name: {
                "side": side,
                "summary": learners.get(name).summary,
                "settings": json_of(models[name]["settings"]),
            }
            for name, side in sides.items()
        },
        "skipped": skipped,
        "choices": [choices[split] for split in source.tested],
        "final_choices": choices[-1],
        "roles": {column: _best_role(column, models) for column in source.doubtful},
        "fold_of_part": folds,
    }
    by_model = np.concatenate(totals).swapaxes(0, 1)
    evidence = Evidence(about, dict(zip(models, by_model, strict=True)), np.concatenate(counts))
    evidence.save(folder)
    write_csv(folder / "scores.csv", _scores(evidence))
    SavedModel(
        recommended,
        problem.schema,
        Encoder.fit(problem.features, source.splits[-1].train),
        from_arrays(models[recommended], "model"),
        tuple(source.layout(metric).judged),
    ).save(folder)


def _score(result: Arrays) -> Score:
    return float(result["score"][0]), float(result["score"][1])


def _trained(result: Arrays) -> bool:
    return bool(np.isfinite(result["score"]).all() and np.isfinite(result["test"]).all())


def _best_role(column: str, models: Mapping[str, Arrays]) -> str:
    """By validation on all rows; a tie goes to the role that asks least of the user."""
    scores = [_score(models[variant_name(column, role)]) for role in OTHER_ROLES]
    return (*OTHER_ROLES, "output")[choose([*scores, _score(models[RECOMMENDED])]) or 0]


def _facts(config: Mapping[str, Any], source: Source) -> dict[str, Any]:
    problem, layout = source.problem(), source.layout(METRICS[config["metric"]])
    tested, _ = source.test_rows(source.final)
    return {
        "data": source.data.name,
        "test": source.test and source.test.name,
        "rows": len(labelled_rows(problem)),
        "features": list(problem.features.columns),
        "kind": problem.kind,
        "wide": problem.wide,
        "tasks": {task.name: len(task.rows) for task in problem.tasks},
        "main": source.main,
        "dropped": problem.dropped,
        "warnings": problem.warnings,
        "notes": problem.notes,
        "metric": config["metric"],
        "equal_tasks": layout.equal_tasks,
        "scheme": source.scheme,
        "in_time": tested.times is not None,
        "group": problem.schema.options.group,
        "time": problem.schema.options.time,
        "folds": config["folds"],
        "repeats": config["repeats"],
        "budget": asdict(budget_of(source, AS_GIVEN, config["quick"])),
    }


def _scores(evidence: Evidence) -> pd.DataFrame:
    """One row for each method or procedure, fold and task that could be scored."""
    names, frames = np.array(list(evidence.about["tasks"]), object), []
    fold_of_part = np.array(evidence.about["fold_of_part"])
    for fold, choices in enumerate(evidence.about["choices"], start=1):
        counts = evidence.counts[fold_of_part == fold].sum(axis=0)
        for method, totals in evidence.totals.items():
            scores = evidence.metric.of_tasks(totals[fold_of_part == fold].sum(axis=0), counts)
            columns = {"method": method, "fold": fold, "task": names, "rows": counts}
            facts = {"metric": evidence.metric.name, "score": scores, "chosen": choices.get(method)}
            frames.append(pd.DataFrame(columns | facts)[counts > 0])
    return pd.concat(frames, ignore_index=True)
