"""Runs a study for a command, from any folder: through Snakemake, or on this machine's cores."""

import contextlib
import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO

from platformdirs import user_cache_path

from biaslearn.errors import InputError, say
from biaslearn.files import write_json
from biaslearn.messages import suggestion
from biaslearn.outputs import publishing, read_manifests, state_folder
from biaslearn.pipeline import bundle, failures, local, progress, provenance
from biaslearn.pipeline.config import resolve
from biaslearn.pipeline.folder import lock
from biaslearn.pipeline.kinds import Config, Kinds
from biaslearn.pipeline.scan import scan

# Under this key, the config that Snakemake gets says how the command was started.
LAUNCH_KEY = "_launch"
_REQUEST = ".request.json"
_SNAKEMAKE = (
    "from biaslearn.startup import collect_garbage_seldom; collect_garbage_seldom(); "
    "from biaslearn.pipeline.adapter import main; main({parent})"
)


@dataclass(frozen=True)
class Options:
    """Where and how a study runs.

    Attributes:
        can_fork: this process was set up as a job is, before it imported NumPy.
        started: the time from which a limit of `minutes` counts.
    """

    cores: int | None = None
    profile: str | None = None
    dry_run: bool = False
    snakemake_arguments: tuple[str, ...] = ()
    can_fork: bool = False
    started: float = field(default_factory=time.time)

    @property
    def plain(self) -> bool:
        """Whether there is no profile and no argument for Snakemake, whose log is then hidden."""
        return not (self.profile or self.snakemake_arguments)


def _profile(name: str) -> Path:
    """A bundled name comes first, since a profile can run code; `./gpu` is the user's own."""
    bundled = {path.name: path for path in bundle.PROFILES.iterdir()}
    if name in bundled:
        return bundled[name]
    if not (any(Path(name).glob("config*.yaml")) or any(Path(name).glob("profile*.yaml"))):
        hint = suggestion(name, bundled)
        raise InputError(f"--profile {name}: is no profile's folder or bundled name; {hint}")
    return Path(name).resolve()


def _usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def launch(kinds: Kinds, config: Config, out: Path, options: Options, source: str = "") -> int:
    """Check `config`, and run it into `out`. `source` names the config in errors.

    A failed job raises its error here. The result is 0, or the exit status of a Snakemake that
    failed for a cause of its own, which has been printed.
    """
    resolved, cores = resolve(kinds, config, source), options.cores or _usable_cores()
    kind, profile = kinds[resolved["kind"]], _profile(options.profile or "default")
    state_folder(out)
    provenance.refuse_newer(out)
    if options.plain and options.dry_run:
        found = scan(kind, resolved, out, cores)
        progress.announce(kind, found, found.stale(), each_job=True)
        return 0
    # A job claims a GPU before it imports JAX, so each one needs a new process.
    if options.plain and kind.is_interactive and resolved["device"] == "cpu":
        with _taken(out), contextlib.ExitStack() as stack:
            stack.callback(lock(out).release)
            found = scan(kind, resolved, out.resolve(), cores, started=options.started)
            local.run_on_cores(kinds, found, options.can_fork)
        return 0
    places = {key: resolved[key] for key in ("data_dir", "study_dir")}
    return _run_snakemake(config | places, out, options, profile, cores)


def _run_snakemake(config: Config, out: Path, options: Options, profile: Path, cores: int) -> int:
    command = [sys.executable, "-P", "-c", _SNAKEMAKE.format(parent=os.getpid())]
    command += ["--snakefile", str(bundle.SNAKEFILE), "--profile", str(profile)]
    command += ["--workflow-profile", str(bundle.WORKFLOW_PROFILE)]
    command += ["--cores", str(cores)] if options.cores or not options.profile else []
    command += ["--dry-run"] if options.dry_run else []
    command += ["--drop-metadata"] if options.plain else []
    # The next option ends the list of files, so that an argument can be a target.
    command += ["--configfile", _REQUEST, "--nolock", *options.snakemake_arguments]
    place = _scratch_folder(out) if options.dry_run else _working_folder(out, not options.plain)
    with place as (home, way_out), tempfile.TemporaryFile() as held:
        launched = {"started": options.started, "hides_log": options.plain}
        write_json(home / _REQUEST, config | {"out": way_out, LAUNCH_KEY: launched})
        status = _wait(command, home, held if options.plain else None)
        if status and not options.dry_run and (failed := failures.failed_jobs(out)):
            raise failures.error_of(out, failed)
        if status not in (0, 2) and options.plain:
            held.seek(0)
            _explain(held.read().decode(errors="replace"), out)
    return 1 if status < 0 else status


@contextlib.contextmanager
def _taken(out: Path) -> Iterator[None]:
    """Keep other commands out of the folder. A new one is removed again if nothing is written."""
    is_new, state = not out.exists(), state_folder(out)
    held = lock(out, "launch")
    try:
        yield
    finally:
        if is_new and list(out.iterdir()) == [state] and not read_manifests(out):
            shutil.rmtree(state)
            out.rmdir()
        held.release()


@contextlib.contextmanager
def _working_folder(out: Path, keep_logs: bool) -> Iterator[tuple[Path, str]]:
    """An empty folder for Snakemake, and the way from there to `out`.

    Snakemake runs modules and profiles that lie in its working folder, so that cannot be `out`. It
    is inside `out`, where a cluster's nodes see it and no rule need hold the folder's name.
    """
    home = state_folder(out) / "work"
    with _taken(out):
        # Snakemake takes this lock later. Trying it now refuses a folder that a run is using.
        lock(out).release()
        failures.forget(out)
        shutil.rmtree(home, ignore_errors=True)
        home.mkdir()
        try:
            yield home, "../.."
        finally:
            # An option such as --report may have named a file, which belongs in `out`.
            if made := [path for path in home.iterdir() if not path.name.startswith(".")]:
                with publishing(out, f"snakemake-{min(made).name}") as staging:
                    for path in made:
                        path.rename(staging / path.name)
            if not keep_logs:
                shutil.rmtree(home, ignore_errors=True)


@contextlib.contextmanager
def _scratch_folder(out: Path) -> Iterator[tuple[Path, str]]:
    """The same for a dry run, which leaves `out` as it is."""
    with tempfile.TemporaryDirectory() as home:
        if out.exists():
            Path(home, "results").symlink_to(out.resolve())
        yield Path(home), "results"


def _environment(home: Path) -> dict[str, str]:
    environment, cache = dict(os.environ), user_cache_path("biaslearn")
    if paths := environment.get("PYTHONPATH"):
        absolute = (str(Path(path).absolute()) for path in paths.split(os.pathsep) if path)
        environment["PYTHONPATH"] = os.pathsep.join(absolute)
    with contextlib.suppress(OSError):
        cache.mkdir(parents=True, exist_ok=True)
    if os.access(cache, os.W_OK) and os.access(cache.parent, os.W_OK):
        environment.setdefault("SNAKEMAKE_CONDA_PREFIX", str(cache / "conda"))
    else:
        say(f"{cache.parent} cannot be written; set XDG_CACHE_HOME to keep compiled code")
        environment["XDG_CACHE_HOME"] = str(home.resolve() / ".cache")
    return environment


def _explain(log: str, out: Path) -> None:
    """Show the end of Snakemake's hidden log, when it has failed and no job has."""
    for cause in ("No space left on device", "Disk quota exceeded", "File too large"):
        if cause in log:
            raise InputError(f"{out}: {cause}; finished work is kept")
    say("\n".join(["Snakemake stopped, and said:", *log.splitlines()[-failures.LINES_SHOWN :]]))


def _wait(command: list[str], home: Path, log: IO[bytes] | None) -> int:
    environment = _environment(home) | {"PYTHONUNBUFFERED": "1"}
    with subprocess.Popen(command, cwd=home, env=environment, stdout=2, stderr=log) as snakemake:
        try:
            return snakemake.wait()
        except KeyboardInterrupt:
            # Ctrl-C has reached Snakemake too. Its jobs should end before the prompt returns.
            snakemake.wait()
            raise
