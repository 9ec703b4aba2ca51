"""A study as the Snakefile sees it. Nothing changes on disk until the first job is due."""

import contextlib
import os
import shlex
import sys
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from importlib.metadata import entry_points
from pathlib import Path
from typing import Any, TypeVar

from snakemake.io import ancient, directory, report

from biaslearn.errors import InputError, exit_status
from biaslearn.pipeline import bundle, index, libraries, progress
from biaslearn.pipeline.adapter import Snakemake
from biaslearn.pipeline.config import find, read, resolve
from biaslearn.pipeline.folder import lock, prepare
from biaslearn.pipeline.jobs import TRAIN_NAME, Job, priorities
from biaslearn.pipeline.kinds import Config, Kind, Kinds
from biaslearn.pipeline.launch import LAUNCH_KEY
from biaslearn.pipeline.plan import Plan
from biaslearn.pipeline.scan import Scan, scan, with_dependents
from biaslearn.startup import environment_restored

T = TypeVar("T")
# In a user's workflow, this key of the config holds the study, or names its file.
_SECTION = "biaslearn"
# Snakemake reads a module's Snakefile again for each `use rule`, and the study is opened once.
_opened: dict[tuple[int, Path], tuple[Config, "Study"]] = {}


@dataclass(frozen=True, eq=False)
class Study:
    """The files, commands and resources of each rule.

    Attributes:
        named_folder: the study's folder as the rules name it.
        folder: the same, after Snakemake has put a module's prefix before it.
        scan: None in the Snakemakes that a cluster starts around one job.
    """

    snakemake: Snakemake
    kind: Kind
    named_folder: Path
    folder: Path
    plan: Plan
    scan: Scan | None = None

    def path(self, name: str) -> str:
        return str(self.named_folder / name)

    def results(self) -> list[str]:
        steps = [job for job in self.plan.jobs.values() if job.rule != "train"]
        return [self.path(name) for job in steps for name in job.outputs]

    def tables(self) -> list[str]:
        """The tables of a kind whose page and tables come from one rule."""
        names = self.plan.jobs["page"].outputs
        return [self.path(name) for name in names if name.endswith((".csv", ".md", ".tex"))]

    def outputs(self, rule: str) -> list[Any]:
        """A rule's files. Those that have a caption in workflow/report/ go into `--report`."""
        found = []
        for name in self.plan.jobs[rule].outputs:
            output = directory(self.path(name)) if name.endswith("/") else self.path(name)
            if (caption := bundle.CAPTIONS / f"{name.rstrip('/')}.rst").exists():
                category = {"report_figures/": "Figures", "report.html": "Page"}.get(name, "Tables")
                patterns = ["{figure}.svg"] if name.endswith("/") else []
                output = report(output, str(caption), category, patterns=patterns)
            found.append(output)
        return found

    def inputs(self, rule: str) -> Callable[[Any], list[Any]]:
        """A rule's input function, which also tells Snakemake whether the job is stale."""

        def of_job(wildcards: Any) -> list[Any]:
            job = self._job(rule, wildcards)
            inputs = [self.path(name) for name in job.inputs]
            if not self.scan:
                return inputs
            if job.name not in self._to_do:
                return [ancient(path) for path in inputs]
            self.snakemake.force(filter(os.path.exists, self._files_of(job)))
            return inputs

        return of_job

    def command(self, rule: str) -> Callable[[Any], str]:
        def of_job(wildcards: Any) -> str:
            job = self._job(rule, wildcards)
            python = "python" if self.snakemake.uses_conda else sys.executable
            words = (python, "-P", bundle.JOB_SCRIPT, self.folder, job.name, job.digest)
            return shlex.join(map(str, words))

        return of_job

    def resources(self, rule: str) -> dict[str, Any]:
        def memory_mb(wildcards: Any, attempt: int) -> int:
            return self.plan.memory_mb(self._job(rule, wildcards), attempt)

        def minutes(wildcards: Any, attempt: int) -> int:
            return self.plan.minutes(self._job(rule, wildcards), attempt)

        gpu = {"gpu": 1} if rule == "train" and self.plan.config["device"] == "gpu" else {}
        return {"mem_mb": memory_mb, "runtime": minutes, **gpu}

    def priority(self, wildcards: Any) -> int:
        return round(self._priorities[self._job("train", wildcards).name])

    @cached_property
    def _priorities(self) -> dict[str, float]:
        return priorities(list(self.plan.jobs.values()))

    def _job(self, rule: str, wildcards: Any) -> Job:
        return self.plan.jobs[TRAIN_NAME.format(**wildcards) if rule == "train" else rule]

    def _files_of(self, job: Job) -> list[str]:
        return [str(self.folder / name) for name in job.outputs]

    def _jobs_with(self, is_wanted: Callable[[str], bool]) -> set[str]:
        """Jobs are known by their files, since a user's workflow may rename the rules."""
        jobs = self.plan.jobs.values()
        return {job.name for job in jobs if any(map(is_wanted, self._files_of(job)))}

    @cached_property
    def _forced(self) -> set[str]:
        """The jobs that the user forces. This is read before `inputs` adds to them."""
        return self._jobs_with(self.snakemake.is_forced)

    @cached_property
    def _stale(self) -> set[str]:
        """Asking only for reports trains nothing while the scores are current."""
        assert self.scan
        targets = self.snakemake.targets()
        missing = self._jobs_with(lambda file: file in targets and not Path(file).exists())
        needs_batches = str(self.folder / index.FILE) in targets or any(
            self.plan.jobs[name].rule in ("train", "score") for name in missing | self._forced
        )
        return self.scan.stale(whole=needs_batches)

    @cached_property
    def _to_do(self) -> set[str]:
        names = with_dependents(self.plan.jobs.values(), self._forced) | self._stale
        if self.scan and not names:
            progress.announce(self.kind, self.scan, names)
        return names

    @contextlib.contextmanager
    def running(self) -> Iterator[None]:
        """While Snakemake runs jobs of this study, hold its folder and show the progress."""
        assert self.scan
        names = self._jobs_with(self.snakemake.files_to_make().__contains__)
        if self.snakemake.may_add_jobs:
            names |= self._to_do
        with contextlib.ExitStack() as stack:
            if names:
                _or_exit(lambda: self._start(names, stack))
            yield

    def _start(self, names: set[str], stack: contextlib.ExitStack) -> None:
        assert self.scan
        if self.snakemake.is_touch:
            raise InputError("--touch: cannot make a result current, since its manifest decides")
        trained_again = {key for name in self._forced for key in self.plan.jobs[name].keys}
        found = replace(self.scan, stored=self.scan.stored - trained_again)
        if self.snakemake.is_dry_run:
            progress.announce(self.kind, found, names)
            return
        stack.callback(lock(found.folder).release)
        progress.announce(self.kind, found, names)
        prepare(found, names, self._stale)
        stack.enter_context(progress.shown(found, names))


def open_study(snakemake: Snakemake, config: Mapping[str, Any], kinds: Kinds) -> Study:
    """Check the config and plan the study, or leave with a message and no traceback."""
    if snakemake.is_main_process and config.get(LAUNCH_KEY, {}).get("hides_log"):
        # `launch` shows our standard output, and holds back the stream that Snakemake logs to.
        sys.stderr = sys.stdout
    if snakemake.uses_conda:
        libraries.use_conda_pins()
        os.environ[bundle.PLUGIN_SITES_VARIABLE] = os.pathsep.join(_plugin_sites())
    # The user's own rules must not inherit our choice of device.
    with environment_restored():
        return _or_exit(lambda: _open(snakemake, config, kinds))


def _or_exit(action: Callable[[], T]) -> T:
    results = []
    if status := exit_status(lambda: results.append(action())):
        sys.exit(status)
    return results[0]


def _plugin_sites() -> list[str]:
    """The folders in which the packages that offer us an entry point are installed."""
    points = entry_points()
    ours = (group for group in points.groups if group.startswith("biaslearn."))
    packages = (point.dist for group in ours for point in points.select(group=group))
    return sorted({str(Path(str(one.locate_file(""))).resolve()) for one in packages if one})


def _open(snakemake: Snakemake, config: Mapping[str, Any], kinds: Kinds) -> Study:
    given, source = _study_in(snakemake, config)
    started = given.pop(LAUNCH_KEY, {}).get("started")
    named = _named_folder(snakemake, given)
    folder = snakemake.with_prefix(named)
    if not snakemake.is_main_process:
        plan = Plan.load(folder)
        return Study(snakemake, kinds[plan.config["kind"]], named, folder, plan)
    if (key := (snakemake.identity, folder.resolve())) in _opened:
        if _opened[key][0] != given:
            raise InputError(f"{folder}: two studies would share it; give each a name or an out")
        return _opened[key][1]

    device = "gpu" if snakemake.has_gpu_profile else "cpu"
    resolved = _resolved(snakemake, kinds, {"device": device} | given, source)
    kind, at_once = kinds[resolved["kind"]], snakemake.jobs_at_once(resolved["device"])
    found = scan(kind, resolved, folder.resolve(), at_once, snakemake.is_on_cluster, started)
    study = Study(snakemake, kind, named, folder, found.plan, found)
    snakemake.around_jobs(study.running)
    _opened[key] = given, study
    return study


def _study_in(snakemake: Snakemake, config: Mapping[str, Any]) -> tuple[Config, str]:
    """The study's keys, and the name of their source for messages."""
    if isinstance(section := config.get(_SECTION, config), str):
        path = find(section)
        return {"study_dir": str(path.parent)} | read(path), section
    if not isinstance(section, Mapping):
        raise InputError(f"{_SECTION}: must hold the keys of a study, or name its file")
    files = snakemake.config_files
    for file in files:
        if file.suffix != ".json":
            read(file)  # Snakemake passes over a key that is given twice.
    beside = {"study_dir": str(files[-1].parent)} if files else {}
    return beside | dict(section), ", ".join(map(os.path.relpath, files))


def _resolved(snakemake: Snakemake, kinds: Kinds, given: Config, source: str) -> Config:
    try:
        return resolve(kinds, given, source)
    except InputError as error:
        if snakemake.is_included and "unknown key" in str(error):
            hint = f"If that key is your workflow's own, put the study's keys under `{_SECTION}:`"
            raise InputError(f"{error}\n{hint}") from None
        raise


def _named_folder(snakemake: Snakemake, study: Mapping[str, Any]) -> Path:
    if snakemake.is_main_snakefile and snakemake.has_directory_option:
        return Path()
    folder = Path(str(study.get("out") or f"results/{study.get('name', 'study')}")).expanduser()
    if set("{}<>") & set(str(folder)):
        raise InputError(
            f"out: Snakemake reads the brackets in {folder} as wildcards; "
            "use --directory, or biaslearn run"
        )
    return folder if folder.is_absolute() else Path(os.path.relpath(folder))
