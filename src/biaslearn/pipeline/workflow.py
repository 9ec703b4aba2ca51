"""All that the Snakefile needs to know of a study."""

import os
import signal
import sys
import tempfile
import threading
import time
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from biaslearn.errors import exit_status
from biaslearn.methods import PLUGINS_VARIABLE
from biaslearn.pipeline import bundle, failures, progress, resources
from biaslearn.pipeline.config import read, resolve
from biaslearn.pipeline.folder import lock, prepare, running_config, survey
from biaslearn.pipeline.kinds import Config
from biaslearn.pipeline.launch import QUIET_VARIABLE
from biaslearn.pipeline.manifests import receipt
from biaslearn.pipeline.plan import Plan, make_plan

# With any of these Snakemake runs no job, but the Snakefile cannot ask it so.
_ONLY_LOOKING = (
    *("--lint", "--list", "-l", "--dag", "--d3dag", "--rulegraph", "--filegraph", "--summary"),
    *("-S", "--detailed-summary", "-D", "--report", "--unlock", "--containerize"),
)
# A Slurm job starts Snakemake twice, the second time inside the study's folder, where a relative
# `out` or `data_dir` would lead astray. So jobs are told the folder, and read its config.
_FOLDER_VARIABLE = "BIASLEARN_FOLDER"
# Snakemake may drop the Snakefile's variables before it ends, and a closed file is unlocked.
_held: list[Any] = []


@dataclass(frozen=True)
class Study:
    config: Config
    folder: Path
    plan: Plan
    opened: float = field(default_factory=time.time)
    interrupted: threading.Event = field(default_factory=threading.Event)

    @property
    def targets(self) -> list[str]:
        return [receipt(step) for step in self.plan.steps]

    def needs(self, wildcards: Any) -> list[str]:
        """The receipts that a step waits for."""
        return [receipt(step) for step in self.plan.needs(wildcards.step)]

    def memory_mb(self, wildcards: Any, attempt: int) -> int:
        return resources.memory_mb(self.config, self.plan, wildcards.step, attempt)

    def minutes(self, wildcards: Any, attempt: int) -> int:
        return resources.minutes(self.plan, wildcards.step, attempt)

    def start(self) -> None:
        def interrupt(*_: object) -> None:
            self.interrupted.set()
            raise KeyboardInterrupt

        # Snakemake reports Ctrl-C as it does a failed job.
        if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
            signal.signal(signal.SIGINT, interrupt)
        progress.Progress(self.plan, self.folder).show()

    def explain_failure(self) -> None:
        if self.interrupted.is_set():
            sys.exit(130)
        if status := failures.explain(self.folder, self.plan, since=self.opened):
            sys.exit(status)


def open_study(workflow: Any, given: Mapping[str, Any]) -> Study:
    """Check the config and plan the study, or leave with a message and no traceback."""
    if os.environ.pop(QUIET_VARIABLE, None):
        # `launch` shows our standard output and holds back the stream that Snakemake logs to.
        sys.stderr = sys.stdout
    opened = []
    if status := exit_status(lambda: opened.append(_open(workflow, given))):
        sys.exit(status)
    return opened[0]


def _open(workflow: Any, given: Mapping[str, Any]) -> Study:
    _set_job_environment(workflow)
    if not workflow.is_main_process and _FOLDER_VARIABLE in os.environ:
        folder = Path(os.environ[_FOLDER_VARIABLE])
        config = running_config(folder)
        return Study(config, folder, make_plan(config))
    files = [Path(file) for file in workflow.configfiles]
    for file in files:
        if file.suffix != ".json":
            read(file)  # Snakemake passes over a key that is given twice.
    config = resolve(given, ", ".join(os.path.relpath(file) for file in files))
    # Snakemake's --directory overrules the Snakefile's choice.
    out = "." if workflow.overwrite_workdir else config["out"] or Path("results", config["name"])
    folder, plan = Path(out).expanduser().resolve(), make_plan(config)

    if not workflow.is_main_process:
        return Study(config, folder, plan)
    looking = any(word.startswith(_ONLY_LOOKING) for word in sys.argv[1:])
    if not (looking or workflow.output_settings.dryrun):
        _held.append(lock(folder))
        os.environ[_FOLDER_VARIABLE] = str(folder)
        progress.announce(plan, prepare(folder, config, plan))
        return Study(config, folder, plan)
    if not looking:
        progress.announce(plan, survey(folder, plan), dry_run=True)
    if not folder.exists():
        # Snakemake makes its working folder even when it runs nothing.
        _held.append(scratch := tempfile.TemporaryDirectory())
        folder = Path(scratch.name)
    return Study(config, folder, plan)


def _set_job_environment(workflow: Any) -> None:
    """Paths reach jobs by the environment, so that moving the checkout changes no rule."""
    in_conda = any(m.name == "CONDA" for m in workflow.deployment_settings.deployment_method)
    os.environ["BIASLEARN_PYTHON"] = "python" if in_conda else sys.executable
    os.environ["BIASLEARN_JOB"] = str(bundle.PACKAGE / "pipeline" / "_job.py")
    if plugins := os.environ.get(PLUGINS_VARIABLE):
        paths = [str(Path(path).resolve()) for path in plugins.split(os.pathsep) if path]
        os.environ[PLUGINS_VARIABLE] = os.pathsep.join(dict.fromkeys(paths))
