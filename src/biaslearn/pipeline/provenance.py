"""provenance.json: what a study's numbers were made from."""

import contextlib
import json
import os
import platform
import subprocess
from collections.abc import Sequence
from functools import cache
from importlib.metadata import PackageNotFoundError, distribution, version
from pathlib import Path
from typing import Any

from biaslearn import __version__, schemas
from biaslearn.errors import DamagedFileError, InputError
from biaslearn.files import checksum, read_json, write_json
from biaslearn.pipeline import bundle
from biaslearn.pipeline.config import without_placement
from biaslearn.pipeline.kinds import Config, Kinds

# The version of a study's folder as a whole: its tables of scores carry none of their own.
FORMAT_VERSION = 1
FILE = "provenance.json"
_NUMERIC_PACKAGES = ("jax", "jaxlib", "numpy", "scipy", "scikit-learn")
_PACKAGES = (*_NUMERIC_PACKAGES, "pandas", "statsmodels", "matplotlib", "pgmpy", "snakemake")


@cache
def processor() -> str:
    with contextlib.suppress(OSError, StopIteration):
        lines = Path("/proc/cpuinfo").read_text().splitlines()
        name = next(line for line in lines if line.startswith("model name")).split(":")[1].strip()
        # Virtual machines give one name to generations that round differently.
        flags = next((line.split() for line in lines if line.startswith("flags")), [])
        return next((f"{name} ({flag})" for flag in ("avx512f", "avx2") if flag in flags), name)
    return platform.processor() or platform.machine()


def _commit() -> str | None:
    if not (bundle.ROOT / ".git").exists():
        # pip notes the commit of a package that it installs from a git URL.
        with contextlib.suppress(PackageNotFoundError, KeyError, ValueError):
            origin = distribution("biaslearn").read_text("direct_url.json") or "{}"
            return json.loads(origin)["vcs_info"]["commit_id"]
        return None
    command = ["git", "describe", "--always", "--dirty", "--abbrev=40", "--exclude=*"]
    with contextlib.suppress(OSError, subprocess.CalledProcessError):
        done = subprocess.run(command, cwd=bundle.ROOT, capture_output=True, text=True, check=True)
        return done.stdout.strip()
    return None


@cache
def _versions() -> dict[str, str]:
    versions = {"python": platform.python_version(), "biaslearn": __version__}
    for name in _PACKAGES:
        with contextlib.suppress(PackageNotFoundError):
            versions[name] = version(name)
    return versions


def surroundings() -> dict[str, Any]:
    """What a batch's record notes of the machine that computed it."""
    return {"processor": processor(), "packages": _versions()}


def write(folder: Path, config: Config, records: Sequence[dict[str, Any]]) -> None:
    """`records` are those of the study's batches, which may come from several machines."""

    def distinct(key: str) -> str:
        return ", ".join(sorted({record[key] for record in records if record.get(key)}))

    def total(key: str) -> float:
        return round(sum(record.get(key, 0) for record in records), 1)

    # A batch may be older than the packages that are installed now; then both are named.
    used = [_versions(), *(record.get("packages", {}) for record in records)]
    packages = {name: ", ".join(sorted({v[name] for v in used if name in v})) for name in used[0]}
    write_json(
        folder / FILE,
        {
            "format_version": FORMAT_VERSION,
            "config": without_placement(config),
            "seeds": {key: config[key] for key in ("seed", "seeds") if key in config},
            "commit": _commit(),
            "packages": packages,
            "hardware": {
                "processor": distinct("processor"),
                "cores": os.cpu_count(),
                "system": f"{platform.system()} {platform.machine()}",
            },
            "kernel": distinct("kernel"),
            "cost": {
                "batches": len(records),
                "cpu_seconds": total("cpu_seconds"),
                "of_which_compiling": total("compile_seconds"),
                "peak_mb": max((record.get("peak_mb", 0) for record in records), default=0),
            },
            "checksums": {
                path.name: checksum(path) for path in sorted(folder.iterdir()) if path.is_file()
            },
        },
    )


def stored_config(kinds: Kinds, folder: Path) -> Config:
    path = folder / FILE
    if not path.is_file():
        raise InputError(f"{folder}: has no {FILE}, so it is not the folder of a finished study")
    config = read_json(path, FORMAT_VERSION).get("config")
    if not isinstance(config, dict) or config.get("kind") not in list(kinds):
        raise InputError(f"{path}: holds no config of a kind of study that this biaslearn knows")
    own = kinds[config["kind"]].schema()["properties"]
    # A key that is newer than the study takes its default.
    config = {key: part["default"] for key, part in own.items() if "default" in part} | config
    if kinds[config["kind"]].defaults:
        if missing := sorted(own.keys() - config.keys()):
            raise DamagedFileError(f"{path}: its config has no {missing[0]}")
        schemas.checked(config, {"properties": own}, f"{path}: config")
    return config


def altered(folder: Path) -> list[Path]:
    """The stored scores that have changed since they were written. Absent ones do not count."""
    noted = read_json(folder / FILE, FORMAT_VERSION).get("checksums", {})
    return [
        path
        for path in sorted(folder.iterdir())
        if path.name in noted and path.is_file() and checksum(path) != noted[path.name]
    ]


def changes_since(folder: Path, kernel: str) -> list[str]:
    """How this process differs from the study's in what decides rounding."""
    stored = read_json(folder / FILE, FORMAT_VERSION)
    then = (
        stored.get("packages", {}) | stored.get("hardware", {}) | {"kernel": stored.get("kernel")}
    )
    now = {name: _versions().get(name) for name in _NUMERIC_PACKAGES}
    now |= {"processor": processor()} | ({"kernel": kernel} if kernel else {})
    return [f"{key} was {then.get(key)}, is {now[key]}" for key in now if then.get(key) != now[key]]


def refuse_newer(folder: Path) -> None:
    """Leave alone a folder that a later release wrote. A damaged file is simply made again."""
    with contextlib.suppress(FileNotFoundError, DamagedFileError):
        read_json(folder / FILE, FORMAT_VERSION)
