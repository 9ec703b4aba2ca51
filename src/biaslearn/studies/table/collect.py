"""From stored batches to choices, then scores, and the saved model."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from biaslearn.data.encoding import Encoder
from biaslearn.files import Arrays
from biaslearn.pipeline.batches import Batch
from biaslearn.pipeline.store import Store, stacked
from biaslearn.report.tables import write_csv
from biaslearn.seeds import rng_at
from biaslearn.selection import choose
from biaslearn.studies.table import held_out_tasks, learning_curve
from biaslearn.studies.table.choosing import (
    BEST_SEPARATE,
    BEST_SHARING,
    ENSEMBLE,
    RECOMMENDED,
    blends,
    over_splits,
    procedures,
    scores_of,
    validations_of,
    variant_name,
)
from biaslearn.studies.table.describing import Description
from biaslearn.studies.table.evidence import Evidence
from biaslearn.studies.table.plan import budget_of, skip_reasons
from biaslearn.studies.table.relations.collect import collect_relations
from biaslearn.studies.table.scoring import horizon, score_split, task_evidence, tested_in
from biaslearn.studies.table.source import AS_GIVEN, OTHER_ROLES, Source, Variant, source_of
from biaslearn.studies.table.time_limit import OUT_OF_TIME
from biaslearn.tabular import learners
from biaslearn.tabular.blending import BLENDS, describe
from biaslearn.tabular.budget import inner_folds_for
from biaslearn.tabular.encoding import labelled_rows, without_inputs
from biaslearn.tabular.ensembling import ensemble
from biaslearn.tabular.examples import Examples
from biaslearn.tabular.metrics import METRICS
from biaslearn.tabular.saving import SavedModel, from_arrays, json_of


def collect(config: Mapping[str, Any], batches: list[Batch], store: Store, out: Path) -> None:
    source, related = source_of(config), [b for b in batches if "relation" in b.settings]
    evidence = _compare(config, source, [b for b in batches if "variant" in b.settings], store, out)
    if held_out := [b for b in batches if held_out_tasks.KEY in b.settings]:
        curve = learning_curve.learning_curve(config, source, held_out, store)
        write_csv(out / learning_curve.FILE_NAME, curve)
        evidence.about["new_tasks"] = curve.replace(np.nan, None).to_dict("list")
    evidence.save(out)
    collect_relations(source, related, store, out)


def _compare(
    config: Mapping[str, Any], source: Source, batches: list[Batch], store: Store, folder: Path
) -> Evidence:
    """Write scores.csv and the model."""
    metric, skipped = METRICS[config["metric"]], skip_reasons(config, source, AS_GIVEN)
    by_split: dict[tuple[Variant, int], dict[str, Batch]] = defaultdict(dict)
    for batch in batches:
        settings = batch.settings
        by_split[tuple(settings["variant"]), settings["split"]][settings["method"]] = batch
        # A method is judged on every fold or on none.
        if not np.isfinite((result := store.load(batch))["score"]).all():
            reason = json_of(result["failure"]) if "failure" in result else "its training diverged"
            skipped.setdefault(settings["method"], reason)
    trained = by_split[AS_GIVEN, source.final]
    left_out = [name for name in config["methods"] if name not in skipped and name not in trained]
    skipped |= dict.fromkeys(left_out, OUT_OF_TIME)
    tried = {name: learners.get(name) for name in config["methods"] if name not in skipped}
    sides: dict[str, str] = {name: learner.side for name, learner in tried.items()}

    validations: dict[Variant, list[dict[str, Arrays]]] = defaultdict(list)

    def results_of(variant: Variant, split: int) -> dict[str, Arrays]:
        found = {
            n: store.load(batch) for n, batch in by_split[variant, split].items() if n in tried
        }
        if config["blend"]:
            found |= blends(found, *_inner_folds(config, source, variant, split), metric)
        validations[variant].append(validations_of(found))
        # Only the saved model may draw on other splits, whose training rows are a fold's test rows.
        # In time, the latest validation is the one that resembles the future.
        if split == source.final and source.scheme == "cross_validation":
            return over_splits(found, validations[variant])
        return found

    choices, totals, counts, folds = [], [], [], []
    tested: dict[str, dict[int, np.ndarray]] = defaultdict(dict)
    for split in range(len(source.splits)):
        results = results_of(AS_GIVEN, split)
        choices.append(procedures(results, sides | BLENDS))
        models = results | {procedure: results[name] for procedure, name in choices[-1].items()}
        for variant in source.variants[1:]:
            others = results_of(variant, split)
            best = procedures(others, sides | BLENDS)[RECOMMENDED]
            models[variant_name(*variant)] = others[best]
        if config["ensemble"]:
            singles = {name: one for name, one in results.items() if name in tried}
            train, inner = _inner_folds(config, source, AS_GIVEN, split)
            models[ENSEMBLE] = ensemble(
                singles, train, inner, metric, rng_at(config["seed"], split)
            )
        if split in source.tested:
            summed, count = score_split(source, split, metric, [m["test"] for m in models.values()])
            totals.append(summed)
            counts.append(count)
            folds += [len(totals)] * len(count)
            for name in (*choices[-1], ENSEMBLE) if config["ensemble"] else choices[-1]:
                tested[name][split] = models[name]["test"]

    # `results` and `models` are now the final split's, which trained on every row.
    methods = {}
    for name, result in results.items():
        settings = json_of(result["settings"])
        summary = tried[name].summary if name in tried else describe(settings)
        methods[name] = {"side": (sides | BLENDS)[name], "summary": summary, "settings": settings}
    about = _facts(config, source) | {
        "methods": methods,
        "skipped": skipped,
        "choices": [choices[split] for split in source.tested],
        "final_choices": choices[-1],
        "roles": {column: _best_role(column, models) for column in source.doubtful},
        "fold_of_part": folds,
    }
    if config.get("minutes"):
        limit = {"minutes": config["minutes"], "shortcuts": config["shortcuts"]}
        about["time_limit"] = limit | {"left_out": left_out}
    if config["ensemble"]:
        about[ENSEMBLE] = json_of(models[ENSEMBLE]["settings"])
    by_model = np.concatenate(totals).swapaxes(0, 1)
    evidence = Evidence(about, dict(zip(models, by_model, strict=True)), np.concatenate(counts))
    rows = [tested_in(source, split, metric)[0].counts for split in source.tested]
    write_csv(folder / "scores.csv", _score_table(evidence, rows))
    if BEST_SHARING in tested:
        about["by_task"] = task_evidence(
            source, metric, tested[BEST_SHARING], tested[BEST_SEPARATE]
        )
    problem = source.problem()
    saved = SavedModel(
        choices[-1][RECOMMENDED],
        problem.schema,
        Encoder.fit(problem.features, source.splits[-1].train),
        from_arrays(models[RECOMMENDED], "model"),
        tuple(source.layout(metric).judged),
    )
    description = Description(config, source, saved, from_arrays(models[RECOMMENDED], "by_fold"))
    about["model"] = description.to_json(tested[RECOMMENDED])
    intervals = description.intervals(models[RECOMMENDED]["held_out"], tested[RECOMMENDED])
    replace(saved, intervals=intervals).save(folder)
    if config["ensemble"]:
        selected = from_arrays(models[ENSEMBLE], "model")
        # The ensemble has no inner held-out predictions, so the recommended method's stand in.
        intervals = description.intervals(models[RECOMMENDED]["held_out"], tested[ENSEMBLE])
        replace(saved, method=ENSEMBLE, model=selected, intervals=intervals).save(folder / ENSEMBLE)
    return evidence


def _inner_folds(
    config: Mapping[str, Any], source: Source, variant: Variant, split: int
) -> tuple[Examples, np.ndarray]:
    """The training labels of a split, and the inner fold of each."""
    metric, rows = METRICS[config["metric"]], source.splits[split].train
    train = without_inputs(source.problem(variant), rows, source.layout(metric, variant))
    count = inner_folds_for(config["quick"])
    return train, source.protocol.inner_folds(rows, count, split)[train.row]


def _best_role(column: str, models: Mapping[str, Arrays]) -> str:
    """By validation on all rows; a tie goes to the role that asks least of the user."""
    scores = scores_of(models)
    names = [*(variant_name(column, role) for role in OTHER_ROLES), RECOMMENDED]
    return (*OTHER_ROLES, "output")[choose([scores[name] for name in names]) or 0]


def _facts(config: Mapping[str, Any], source: Source) -> dict[str, Any]:
    problem, layout = source.problem(), source.layout(METRICS[config["metric"]])
    tested, _ = source.test_rows(source.final)
    notes, warnings = source.messages()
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
        "warnings": warnings,
        "notes": notes,
        "metric": config["metric"],
        "equal_tasks": layout.equal_tasks,
        "scheme": source.scheme,
        "in_time": tested.times is not None,
        "group": problem.schema.options.group,
        "time": problem.schema.options.time,
        "horizon": horizon(source),
        "weight": problem.schema.options.weight,
        "folds": config["folds"],
        "repeats": config["repeats"],
        "budget": asdict(budget_of(source, AS_GIVEN, config["quick"])),
    }


def _score_table(evidence: Evidence, rows: list[np.ndarray]) -> pd.DataFrame:
    """One row for each method or procedure, fold and task that could be scored."""
    names, parts = np.array(list(evidence.about["tasks"]), object), []
    fold_of_part = np.array(evidence.about["fold_of_part"])
    for fold, choices in enumerate(evidence.about["choices"], start=1):
        counts = evidence.counts[fold_of_part == fold].sum(axis=0)
        scored = counts > 0
        tasks = {"fold": fold, "task": names[scored], "rows": rows[fold - 1][scored]}
        for method, totals in evidence.totals.items():
            scores = evidence.metric.of_tasks(totals[fold_of_part == fold].sum(axis=0), counts)
            facts = {"metric": evidence.metric.name, "score": scores[scored]}
            parts.append({"method": method, **tasks, **facts, "chosen": choices.get(method)})
    return stacked(parts)
