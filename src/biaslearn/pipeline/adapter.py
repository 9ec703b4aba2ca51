"""The only module that touches Snakemake's objects, most of which are not public.

Our manifests decide which results are stale, and Snakemake runs the jobs. So a study must tell
Snakemake which files to make again, learn which jobs will run, and act before the first one does.
pyproject.toml allows only the minor version of Snakemake that the tests run.
"""

import contextlib
import os
import signal
from collections.abc import Callable, Iterable, Mapping
from contextlib import AbstractContextManager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import psutil
from snakemake import cli
from snakemake.scheduling.job_scheduler import JobScheduler

from biaslearn.startup import end_with_parent

# The bundled profile `gpu` sets this resource. A site's own `gpu` resource does not move training.
_GPU_MARK = "biaslearn_on_gpu"


@dataclass(frozen=True, eq=False)
class Snakemake:
    """The running Snakemake, as the Snakefile's `workflow` shows it.

    The methods from `force` on need the graph of jobs, so they cannot be called while the Snakefile
    is being read.
    """

    _workflow: Any

    @property
    def identity(self) -> int:
        return id(self._workflow)

    @property
    def is_main_process(self) -> bool:
        """False in the Snakemakes that a cluster starts around one job."""
        return self._workflow.is_main_process

    @property
    def is_main_snakefile(self) -> bool:
        """False while our Snakefile is read as a module or by `include:`."""
        return len(self._workflow.included_stack) == 1

    @property
    def is_included(self) -> bool:
        """Whether our Snakefile shares its config and its rules' names with the user's."""
        return not self.is_main_snakefile and self._workflow.modifier.is_main_snakefile()

    @property
    def is_dry_run(self) -> bool:
        return self._workflow.dryrun

    @property
    def is_touch(self) -> bool:
        return self._workflow.touch

    @property
    def uses_conda(self) -> bool:
        methods = self._workflow.deployment_settings.deployment_method
        return any(method.name == "CONDA" for method in methods)

    @property
    def has_directory_option(self) -> bool:
        return bool(self._workflow.overwrite_workdir)

    @property
    def config_files(self) -> list[Path]:
        """The files that our Snakefile's config came from. A module is handed its config."""
        is_handed = self._workflow.modifier.skip_configfile
        return [] if is_handed else [Path(file) for file in self._workflow.configfiles]

    def has_study(self, config: Mapping[str, Any]) -> bool:
        """Whether the config comes from more than `--config`, whose keys only change a study."""
        changes = self._workflow.config_settings.overwrite_config or {}
        return bool(self._workflow.configfiles) or config != changes

    @property
    def is_on_cluster(self) -> bool:
        return self._workflow.resource_settings.nodes is not None

    @property
    def has_gpu_profile(self) -> bool:
        """A profile's `config` cannot choose the device, since any `--config` replaces it.

        The profile has the mark twice, so that one outlasts `--resources` or `--set-resources`.
        """
        settings = self._workflow.resource_settings
        of_training = settings._parsed_overwrite_resources.get("train", {})
        return _GPU_MARK in settings._parsed_resources or _GPU_MARK in of_training

    def jobs_at_once(self, device: str) -> int:
        settings = self._workflow.resource_settings
        if device == "gpu" and "gpu" in settings._parsed_resources:
            return max(settings._parsed_resources["gpu"].value, 1)
        return settings.nodes or settings.cores or 1

    def with_prefix(self, folder: Path) -> Path:
        """Where the files that a rule names in this folder really lie, under a module's prefix."""
        modifier = self._workflow.modifier.path_modifier
        return Path(modifier.replace_prefix(str(folder / "file"), "output")).parent

    def around_jobs(self, context: Callable[[], AbstractContextManager[object]]) -> None:
        """Enter the context before the first job starts, and leave it after the last has ended.

        `onstart` would not do: a module's hooks are ignored, a user's own replace ours, and
        `--no-hooks` skips them.
        """
        schedule = JobScheduler.schedule

        def within_context(scheduler: Any) -> Any:
            with context() if scheduler.workflow is self._workflow else contextlib.nullcontext():
                return schedule(scheduler)

        JobScheduler.schedule = within_context

    def force(self, files: Iterable[str]) -> None:
        """Make these files again, although they exist."""
        self._workflow.dag.forcefiles.update(files)

    def is_forced(self, file: str) -> bool:
        dag = self._workflow.dag
        return file in dag.forcefiles or any(rule.is_producer(file) for rule in dag.forcerules)

    def targets(self) -> set[str]:
        """The files that the user asks for, and those that the rules asked for read or write."""
        dag = self._workflow.dag
        named = (file for rule in dag.targetrules for file in (*rule.input, *rule.output))
        return {str(file) for file in (*dag.targetfiles, *named)}

    def files_to_make(self) -> set[str]:
        return {str(file) for job in self._workflow.dag.needrun_jobs() for file in job.output}

    @property
    def may_add_jobs(self) -> bool:
        """Whether a user's checkpoint may yet bring more jobs into the graph."""
        return any(self._workflow.dag.checkpoint_jobs)


def main(parent: int) -> None:
    """Snakemake's command, which cancels its jobs as on Ctrl-C if `parent` is killed."""

    def cancel() -> None:
        children = psutil.Process().children(recursive=True)
        os.kill(os.getpid(), signal.SIGUSR1)
        for child in children:
            with contextlib.suppress(psutil.NoSuchProcess):
                child.terminate()

    # SIGINT itself is ignored in a command that a script starts in the background.
    signal.signal(signal.SIGUSR1, signal.default_int_handler)
    end_with_parent(parent, cancel)
    cli.main()
