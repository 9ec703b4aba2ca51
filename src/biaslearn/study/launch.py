"""Runs a study through Snakemake from any folder."""

import json
import os
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

from biaslearn.errors import InputError
from biaslearn.files import write_json
from biaslearn.study import bundle, schema
from biaslearn.study.batches import digest
from biaslearn.study.config import resolve
from biaslearn.study.kinds import Config


@dataclass(frozen=True)
class Options:
    cores: int | None = None
    profile: str | None = None
    dry_run: bool = False
    snakemake_arguments: tuple[str, ...] = ()


def _profile(name: str) -> Path:
    if Path(name).is_dir():
        return Path(name).resolve()
    bundled = {path.name: path for path in bundle.PROFILES.iterdir()}
    if name not in bundled:
        hint = schema.suggestion(name, bundled)
        raise InputError(f"--profile {name}: is neither a folder nor a bundled profile; {hint}")
    return bundled[name]


def _usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def launch(config: Config, out: Path, options: Options, source: str = "") -> int:
    """Check `config`, run it into `out`, and give the exit status. `source` names it in errors."""
    resolve(config, source)
    profile = _profile(options.profile or "default")
    if out.exists() and not out.is_dir():
        raise InputError(f"{out}: is a file; --out needs a folder")

    # Snakemake works inside the folder, so no command or rule ever holds the folder's name.
    request = config | {"out": "."}
    if request.get("data_dir"):
        request["data_dir"] = str(Path(request["data_dir"]).expanduser().resolve())
    request_file = Path("jobs", f"request-{digest(_with_text_keys(request))}.json")
    write_json(out / request_file, request)

    command = [sys.executable, "-m", "snakemake", "--snakefile", str(bundle.SNAKEFILE)]
    command += ["--configfile", str(request_file), "--profile", str(profile)]
    if options.cores or not options.profile:
        command += ["--cores", str(options.cores or _usable_cores())]
    command += ["--dry-run"] if options.dry_run else []
    command += options.snakemake_arguments
    with subprocess.Popen(command, cwd=out, stdout=sys.__stderr__) as snakemake:
        try:
            return snakemake.wait()
        except KeyboardInterrupt:
            # Snakemake got the same signal; let it stop its jobs before the prompt returns.
            snakemake.wait()
            raise


def _with_text_keys(config: Config) -> Config:
    return json.loads(json.dumps(config))
