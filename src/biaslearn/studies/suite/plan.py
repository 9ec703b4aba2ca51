"""The batches of every table that can be read, each marked with its table's name."""

import os
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

from biaslearn.errors import InputError
from biaslearn.pipeline.batches import Batch
from biaslearn.pipeline.config import resolve
from biaslearn.pipeline.kinds import Config
from biaslearn.studies.table.kind import TABLE
from biaslearn.studies.table.options import CompareOptions
from biaslearn.tabular import learners


def complete(config: Config) -> Config:
    """Give each table the common options. A fault in those stops the whole study."""
    # At the top of a study file, `kind` is that of the study and not of a target.
    names = [one.name for one in CompareOptions.all_options() if one.name != "kind"]
    common = {name: config[name] for name in names if name in config}
    tables, taken = [common | table for table in config["tables"]], set()
    for index, table in enumerate(tables):
        if table["name"].casefold() in taken:
            raise InputError(f"tables[{index}].name: two tables are named {table['name']}")
        taken.add(table["name"].casefold())
        try:
            for method in CompareOptions.from_keywords(table).methods or ():
                learners.get(method)
        except InputError as error:
            raise InputError(f"tables[{index}] ({table['name']}): {error}") from None
    return {key: value for key, value in config.items() if key not in common} | {"tables": tables}


def files_of(config: Mapping[str, Any], table: Mapping[str, Any]) -> Config:
    """The keys by which `compare` finds a table's files."""
    folder = config.get("data_dir") or config.get("study_dir") or "."
    return {"data_dir": folder, "data": table["data"], "test": table.get("test")}


def config_of(config: Config, table: Config) -> Config:
    """The table's own study. Its `minutes` are for one core, and act through the forecast alone."""
    given = CompareOptions.from_keywords(table).to_json() | files_of(config, table)
    given |= {key: config[key] for key in ("device", "device_memory_mb")}
    return TABLE.within_time(resolve({TABLE.name: TABLE}, given, ""), cores=1)


def cause_of(error: Exception, config: Mapping[str, Any]) -> str:
    """Why a table failed. It is stored, so it names files as the study does."""
    text = str(error) if isinstance(error, InputError) else f"{type(error).__name__}: {error}"
    return text.replace(f"{config.get('data_dir') or config.get('study_dir')}{os.sep}", "")


def plan(config: Config) -> Iterator[Batch]:
    causes = []
    for table in config["tables"]:
        try:
            batches = TABLE.plan(config_of(config, table))
        except InputError as error:
            causes.append(f"{table['name']}: {cause_of(error, config)}")
            continue
        for batch in batches:
            settings = {"table": table["name"], "work": batch.settings}
            yield replace(batch, settings=settings, method=table["name"].replace(".", "_"), stage=0)
    if len(causes) == len(config["tables"]):
        raise InputError("\n  ".join(["no table of the suite can be compared:", *causes]))


def memory_mb(config: Config) -> int:
    needs = [0]
    for table in config["tables"]:
        try:
            needs.append(TABLE.memory_mb(config_of(config, table)))
        except InputError:
            continue
    return max(needs)
