"""All that the pipeline knows of a kind of study. The table of them is `studies.kinds`."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cache
from importlib import import_module
from itertools import islice
from pathlib import Path
from pkgutil import resolve_name
from types import ModuleType
from typing import Any, NamedTuple, Protocol

from biaslearn.digests import digest
from biaslearn.files import Arrays
from biaslearn.pipeline import bundle, fingerprint, index
from biaslearn.pipeline.batches import MAX_BATCHES, Batch, check_count
from biaslearn.pipeline.store import Store

Config = dict[str, Any]


class Runtime(Protocol):
    """The library that trains, as far as the pipeline must set it up or describe it."""

    def use_device(self, device: str, memory_mb: int) -> None: ...

    def job_environment(self) -> dict[str, str]:
        """Variables that make a job train as the run was planned."""

    def warnings(self, settings: Iterable[Mapping[str, Any]]) -> list[str]:
        """What the user should know before batches with these settings are trained."""

    def usage(self) -> dict[str, Any]:
        """This process's `kernel` and `compile_seconds` so far."""


class Overhead(NamedTuple):
    """The seconds, as in `Batch`, that each training job takes to start, and all later steps."""

    start: float = 1.0
    finish: float = 10.0


@dataclass(frozen=True)
class Step:
    """A rule that follows training.

    Attributes:
        rule: `score`, `anova`, `tables` or `page`.
        function: `module:name` within the kind's package. The module is both what the rule
            imports and what is fingerprinted.
        files: what it writes. A name that ends in `/` is a folder.
        reads: what it reads besides the scores.
    """

    rule: str
    function: str
    files: tuple[str, ...]
    reads: tuple[str, ...] = ()


@dataclass(frozen=True)
class Kind:
    """A package with the modules `plan`, `train`, `collect` and `report`.

    Its config has the strict schema `workflow/schemas/<name>.schema.yaml`, or `own_schema`.

    plan (it must stay quick and import no JAX, since a dry run uses it):
        `complete(config)` checks what the schema cannot, and sorts unordered lists.
        `plan(config)` yields every batch, each after those that it needs.
        `memory_mb(config)`, if present, is what a job needs beyond the libraries.
        `overhead(config)`, if present, replaces the default `Overhead`.
        `within_time(config, cores)` cuts a config down to its `minutes`, if it has that key.
        `further_scores(config)`, if present, names files of `score` that only this config gives.
    train:
        `train_batch(settings, needs, config)` gives a batch's arrays; `config` only finds data.
        `run_scores(settings, arrays)` gives the columns of its per-run scores.
    collect:
        `collect(config, batches, store, out)` chooses and scores the models.
    report:
        `write_report(config, folder, out)` writes the results from those scores alone.

    Attributes:
        steps: `score` first, then those of the report.
        defaults: a study file that supplies every key that another leaves out.
        checks, train: another module for `complete`, or for training.
        is_interactive: a user waits for it, so with no profile it runs without Snakemake.
        unhashed: packages left out of a batch's fingerprint, whose work its plan digests instead.
        planner: another module for `plan`, where several kinds share a package.
        summary: `module:name` of a function that gives a finished folder's lines for the terminal.
    """

    name: str
    package: str
    runtime: Runtime
    steps: tuple[Step, ...]
    defaults: Path | None = None
    checks: str = ""
    train: str = ""
    is_interactive: bool = False
    unhashed: tuple[str, ...] = ()
    own_schema: Callable[[], dict[str, Any]] | None = None
    planner: str = ""
    summary: str = ""

    def schema(self) -> dict[str, Any]:
        return self.own_schema() if self.own_schema else bundle.schema(self.name)

    @property
    def _plan_module(self) -> ModuleType:
        return import_module(self.planner or f"{self.package}.plan")

    @property
    def _train_name(self) -> str:
        return self.train or f"{self.package}.train"

    def complete(self, config: Config) -> Config:
        return (import_module(self.checks) if self.checks else self._plan_module).complete(config)

    def plan(self, config: Config) -> list[Batch]:
        """The distinct batches, with the source of `train` in each one's key."""
        planned = list(islice(self._plan_module.plan(config), MAX_BATCHES + 1))
        check_count(len(planned), config.get("name", self.name))
        source = fingerprint.of(self._train_name, without=self.unhashed)

        @cache
        def keyed(batch: Batch) -> Batch:
            needs = tuple(map(keyed, batch.needs))
            return replace(batch, source=digest(source, batch.source), needs=needs)

        return list({batch.key: batch for batch in map(keyed, planned)}.values())

    def memory_mb(self, config: Config) -> int:
        return getattr(self._plan_module, "memory_mb", lambda _: 0)(config)

    def overhead(self, config: Config) -> Overhead:
        return getattr(self._plan_module, "overhead", lambda _: Overhead())(config)

    def within_time(self, config: Config, cores: int) -> Config:
        return self._plan_module.within_time(config, cores) if config.get("minutes") else config

    def steps_for(self, config: Config) -> list[Step]:
        further = getattr(self._plan_module, "further_scores", lambda _: ())(config)
        score, *report = self.steps
        return [replace(score, files=(*score.files, *further)), *report]

    def files(self, config: Config) -> list[str]:
        """The names of the results."""
        return [index.FILE, *(name for step in self.steps_for(config) for name in step.files)]

    def compute(self, config: Config, batch: Batch, store: Store) -> Arrays:
        needs = [store.load(need) for need in batch.needs]
        return import_module(self._train_name).train_batch(batch.settings, needs, config)

    def run_scores(self, batch: Batch, arrays: Arrays) -> Mapping[str, Any]:
        return import_module(self._train_name).run_scores(batch.settings, arrays)

    def collect(self, config: Config, batches: list[Batch], store: Store, out: Path) -> None:
        self.call(self.steps[0], config, batches, store, out)

    def report(self, config: Config, folder: Path, out: Path) -> None:
        for step in self.steps[1:]:
            self.call(step, config, folder, out)

    def call(self, step: Step, *arguments: Any) -> None:
        resolve_name(f"{self.package}.{step.function}")(*arguments)

    def summarise(self, folder: Path) -> str:
        return resolve_name(f"{self.package}.{self.summary}")(folder) if self.summary else ""

    def source_of(self, step: Step) -> str:
        return fingerprint.of_step(f"{self.package}.{step.function.partition(':')[0]}")


Kinds = Mapping[str, Kind]
