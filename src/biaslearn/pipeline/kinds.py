"""The kinds of study that the one workflow runs.

A study file names its `kind`. Each kind is a module with the members of `Kind`, and has a strict
schema in `workflow/schemas/<kind>.schema.yaml`. Importing the module, `complete` and `plan` must
stay quick and must not import JAX, since a dry run calls them.
"""

import importlib
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Protocol, cast

from biaslearn.files import Arrays
from biaslearn.pipeline.batches import Batch
from biaslearn.pipeline.store import Store

Config = dict[str, Any]

# A fixed table, so that no study file can cause an import of its own choosing.
KINDS = {
    "boolean": "biaslearn.studies.paper.kind",
    "replication": "biaslearn.studies.paper.variants.replication.kind",
    "contrasts": "biaslearn.studies.paper.variants.contrasts.kind",
    "transfer": "biaslearn.studies.paper.variants.transfer.kind",
    "table": "biaslearn.studies.table.kind",
    "bayes_nets": "biaslearn.studies.bayes_nets.kind",
    "ensembles": "biaslearn.studies.ensembles.kind",
    "talk": "biaslearn.studies.extra_tasks.kind",
}


class Kind(Protocol):
    """A kind whose data can be large also defines `memory_mb(config) -> int`: what a job needs
    beyond the libraries. Arrays whose names end in `seconds` are timings, which `verify` skips."""

    # Dotted names of the modules or packages whose edits must redo `collect`, and `report`.
    COLLECT_SOURCE: Sequence[str]
    REPORT_SOURCE: Sequence[str]

    def complete(self, config: Config) -> Config:
        """Check what the schema cannot, raising `InputError` with the key, and return the config
        in canonical form (unordered lists sorted), so that a reordered list changes nothing."""

    def plan(self, config: Config) -> list[Batch]:
        """List every batch, each after those that it needs."""

    def compute(self, config: Config, batch: Batch, store: Store) -> Arrays:
        """Do one batch. `config` serves only to find data files; `store.load` gives its needs."""

    def collect(self, config: Config, batches: list[Batch], store: Store, folder: Path) -> None:
        """Choose and score models from the stored batches, and write the scores into `folder`."""

    def report(self, config: Config, folder: Path, out: Path) -> None:
        """Write tables, claims.csv and report.html into `out` from what `collect` wrote alone."""


def kind_of(config: Config) -> Kind:
    return cast(Kind, importlib.import_module(KINDS[config["kind"]]))
