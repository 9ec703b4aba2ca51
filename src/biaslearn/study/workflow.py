"""All that the Snakefile needs to know of a study."""

import shlex
import sys
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

from biaslearn.errors import exit_status
from biaslearn.study import bundle
from biaslearn.study.config import resolve
from biaslearn.study.folder import lock, prepare, report_faults
from biaslearn.study.kinds import Config
from biaslearn.study.plan import Plan, make_plan
from biaslearn.study.progress import Progress
from biaslearn.study.receipts import receipt
from biaslearn.study.store import Store

_LOG_LINES_SHOWN = 25
# Snakemake may drop the Snakefile's variables before it ends, and a closed file is unlocked.
_held_locks: list[IO[str]] = []


@dataclass(frozen=True)
class Study:
    config: Config
    folder: Path
    plan: Plan

    @property
    def targets(self) -> list[str]:
        return [receipt(step) for step in self.plan.steps]

    def needs(self, step: str) -> list[str]:
        """The receipts that a step waits for."""
        if step == self.plan.report:
            return [receipt(self.plan.collect)]
        jobs = self.plan.jobs
        return [receipt(name) for name in (jobs[step].needs if step in jobs else jobs)]

    def show_progress(self) -> None:
        Progress(self.plan.batches, Store(self.folder)).show()

    def show_failures(self, since: float) -> None:
        """Print the end of the log of each step that started after `since` and did not finish."""
        for step in self.plan.steps:
            log = self.folder / "logs" / f"{step}.log"
            if log.exists() and log.stat().st_mtime >= since:
                lines = log.read_text(errors="replace").splitlines()[-_LOG_LINES_SHOWN:]
                if lines and not (self.folder / receipt(step)).exists():
                    print(f"From {log}:", *lines, sep="\n", file=sys.stderr)


def step_command(in_conda: bool) -> str:
    python = "python" if in_conda else sys.executable
    return shlex.join([python, str(bundle.PACKAGE / "_job.py")])


def open_study(given: Mapping[str, Any], source: str, leads: bool, executes: bool) -> Study:
    """Check the config and plan the study, or leave with a message and no traceback.

    Args:
        leads: this is the Snakemake that the user started, not one inside a cluster job.
        executes: it will run jobs, so it takes the folder; a dry run only looks.
    """
    opened = []

    def attempt() -> None:
        config = resolve(given, source)
        if config.get("data_dir"):
            config["data_dir"] = str(Path(config["data_dir"]).expanduser().resolve())
        folder = Path(config["out"] or Path("results", config["name"])).resolve()
        plan = make_plan(config)
        if leads and executes:
            _held_locks.append(lock(folder))
            prepare(folder, config, plan)
        elif leads:
            report_faults(folder, plan)
        opened.append(Study(config, folder, plan))

    if status := exit_status(attempt):
        sys.exit(status)
    return opened[0]
