"""Runs a study through Snakemake from any folder."""

import contextlib
import json
import os
import signal
import subprocess
import sys
import tempfile
import threading
from dataclasses import dataclass
from pathlib import Path
from typing import IO

from biaslearn.digests import digest
from biaslearn.errors import InputError
from biaslearn.files import write_json
from biaslearn.messages import suggestion
from biaslearn.pipeline import bundle, failures, progress, provenance
from biaslearn.pipeline.config import resolve
from biaslearn.pipeline.folder import survey
from biaslearn.pipeline.kinds import Config
from biaslearn.pipeline.plan import make_plan

QUIET_VARIABLE = "BIASLEARN_QUIET"
_LINES_SHOWN = 30


@dataclass(frozen=True)
class Options:
    cores: int | None = None
    profile: str | None = None
    dry_run: bool = False
    snakemake_arguments: tuple[str, ...] = ()

    @property
    def plain(self) -> bool:
        """Whoever gives Snakemake no options of its own is spared its messages."""
        return not (self.profile or self.snakemake_arguments)


def _profile(name: str) -> Path:
    if any(Path(name).glob("config*.yaml")) or any(Path(name).glob("profile*.yaml")):
        return Path(name).resolve()
    bundled = {path.name: path for path in bundle.PROFILES.iterdir()}
    if name not in bundled:
        hint = suggestion(name, bundled)
        raise InputError(f"--profile {name}: is no profile's folder or bundled name; {hint}")
    return bundled[name]


def _usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def launch(config: Config, out: Path, options: Options, source: str = "") -> int:
    """Check `config`, run it into `out`, and give the exit status. `source` names it in errors."""
    resolved = resolve(config, source)
    profile = _profile(options.profile) if options.profile else bundle.PROFILES / "default"
    if out.exists() and not out.is_dir():
        raise InputError(f"{out}: is a file; --out needs a folder")
    provenance.refuse_newer(out)
    if options.dry_run and options.plain:
        plan = make_plan(resolved)
        progress.announce(plan, survey(out, plan), dry_run=True)
        return 0
    if not out.exists():
        make_plan(resolved)  # It may refuse the data, and then no folder should be left.

    command = [sys.executable, "-m", "snakemake", "--snakefile", str(bundle.SNAKEFILE)]
    # `folder.lock` does the work of Snakemake's lock, which fails on a path with braces.
    command += ["--profile", str(profile), "--nolock"]
    if options.cores or not options.profile:
        command += ["--cores", str(options.cores or _usable_cores())]
    command += ["--dry-run"] if options.dry_run else []
    command += options.snakemake_arguments
    with contextlib.ExitStack() as stack:
        # Snakemake works inside the folder, so no command or rule ever holds the folder's name.
        home, request = out, config | {"out": ".", "data_dir": resolved["data_dir"]}
        if options.dry_run:
            home = Path(stack.enter_context(tempfile.TemporaryDirectory()))
            request["out"] = str(out.resolve())
        request_file = Path("jobs", f"request-{digest(json.loads(json.dumps(request)))}.json")
        if not _holds(home / request_file, request):
            write_json(home / request_file, request)
        command += ["--configfile", str(request_file)]
        status = _quietly(command, home) if options.plain else _wait(command, home)
    return 1 if status == failures.EXPLAINED or status < 0 else status


def _holds(path: Path, request: Config) -> bool:
    with contextlib.suppress(OSError, ValueError):
        return json.loads(path.read_bytes()) == json.loads(json.dumps(request))
    return False


def _quietly(command: list[str], folder: Path) -> int:
    """Show Snakemake's own messages only if it fails for a cause that no job has given."""
    with tempfile.TemporaryFile() as held:
        status = _wait(command, folder, held)
        if status in (0, 2, 130, failures.EXPLAINED):
            return status
        held.seek(0)
        text = held.read().decode(errors="replace")
    for cause in ("No space left on device", "Disk quota exceeded", "File too large"):
        if cause in text:
            raise InputError(f"{folder}: {cause}; {failures.KEPT}")
    lines = text.splitlines()[-_LINES_SHOWN:]
    print("biaslearn: Snakemake stopped. Its last words:", *lines, sep="\n", file=sys.stderr)
    return status


def _wait(command: list[str], folder: Path, held: IO[bytes] | None = None) -> int:
    environment = os.environ | ({QUIET_VARIABLE: "1", "PYTHONUNBUFFERED": "1"} if held else {})
    with (
        subprocess.Popen(command, cwd=folder, env=environment, stdout=2, stderr=held) as snakemake,
        contextlib.ExitStack() as stack,
    ):
        if threading.current_thread() is threading.main_thread():
            # Told to end, Snakemake starts no more jobs; left alone, it would run on unseen.
            previous = signal.signal(signal.SIGTERM, lambda *_: snakemake.terminate())
            stack.callback(signal.signal, signal.SIGTERM, previous)
        try:
            return snakemake.wait()
        except KeyboardInterrupt:
            # Snakemake got the same signal; let it stop its jobs before the prompt returns.
            snakemake.wait()
            raise
