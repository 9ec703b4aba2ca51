"""`compare` as a kind of study."""

from pathlib import Path

from biaslearn.data.problem import ProblemOptions
from biaslearn.errors import InputError
from biaslearn.files import Arrays
from biaslearn.pipeline.batches import Batch
from biaslearn.pipeline.kinds import Config
from biaslearn.pipeline.store import Store
from biaslearn.studies.table import plan as planning
from biaslearn.studies.table.relations import plan as relating
from biaslearn.studies.table.source import source_of

COLLECT_SOURCE = ("biaslearn.studies.table.collect", "biaslearn.studies.table.relations.collect")
REPORT_SOURCE = ("biaslearn.studies.table.report",)


def complete(config: Config) -> Config:
    config = config | {
        # Jobs work in another folder.
        "data_dir": config["data_dir"] or str(Path.cwd()),
        "columns": ProblemOptions.from_json(config["columns"]).to_json(),
        "blend": config["methods"] is None if config["blend"] is None else config["blend"],
        "methods": planning.settle_methods(config["methods"]),
        "keep_candidates": config["keep_candidates"] or config["ensemble"],
    }
    config["repeats"] = planning.settle_repeats(source_of(config), config["quick"])
    source = source_of(config)
    if len(source.problem().tasks) < 2:
        hint = "; name more columns in --targets" if source.problem().wide else ""
        raise InputError(f"{source.data}: with only one task there is nothing to share{hint}")
    metric = planning.settle_metric(source, config["metric"])
    planning.check_splits(source, config["quick"])
    config["transfer"] |= bool(config["transfer_tasks"])
    relating.paired_tasks(config, source)
    return config | {"metric": metric}


def plan(config: Config) -> list[Batch]:
    source = source_of(config)
    return relating.plan_batches(config, source) + planning.plan_batches(config, source)


def memory_mb(config: Config) -> int:
    return planning.memory_mb(source_of(config), config["quick"])


def compute(config: Config, batch: Batch, store: Store) -> Arrays:
    from biaslearn.studies.table.relations import similarity, transfer
    from biaslearn.studies.table.train import fit_batch

    work = {None: fit_batch, "similarity": similarity.compute, "transfer": transfer.compute}
    source = source_of(config, batch.settings["design"])
    return work[batch.settings.get("relation")](source, batch.settings)


def collect(config: Config, batches: list[Batch], store: Store, folder: Path) -> None:
    from biaslearn.studies.table import collect as collecting
    from biaslearn.studies.table.relations import collect as relations

    source, related = source_of(config), [b for b in batches if "relation" in b.settings]
    collecting.collect(config, source, [b for b in batches if b not in related], store, folder)
    relations.collect(config, source, related, store, folder)


def report(config: Config, folder: Path, out: Path) -> None:
    from biaslearn.studies.table.report import write_results

    write_results(folder, out)
