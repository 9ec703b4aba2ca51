"""provenance.json: what a study's numbers were made from."""

import contextlib
import os
import platform
import subprocess
from collections.abc import Sequence
from functools import cache
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path
from typing import Any

from biaslearn.errors import DamagedFileError, InputError
from biaslearn.files import read_json, write_json
from biaslearn.study import bundle
from biaslearn.study.config import without_placement
from biaslearn.study.kinds import KINDS, Config

# The version of a study's folder as a whole: its tables of scores carry none of their own.
FORMAT_VERSION = 1
FILE = "provenance.json"
_PACKAGES = (
    *("biaslearn", "jax", "jaxlib", "numpy", "scipy", "pandas"),
    *("statsmodels", "scikit-learn", "matplotlib", "snakemake"),
)


@cache
def processor() -> str:
    with contextlib.suppress(OSError, StopIteration):
        lines = Path("/proc/cpuinfo").read_text().splitlines()
        return next(line for line in lines if line.startswith("model name")).split(":")[1].strip()
    return platform.processor() or platform.machine()


def _commit() -> str | None:
    if not (bundle.ROOT / ".git").exists():
        return None
    command = ["git", "describe", "--always", "--dirty", "--abbrev=40", "--exclude=*"]
    with contextlib.suppress(OSError, subprocess.CalledProcessError):
        done = subprocess.run(command, cwd=bundle.ROOT, capture_output=True, text=True, check=True)
        return done.stdout.strip()
    return None


def _versions() -> dict[str, str]:
    versions = {"python": platform.python_version()}
    for name in _PACKAGES:
        with contextlib.suppress(PackageNotFoundError):
            versions[name] = version(name)
    return versions


def write(folder: Path, config: Config, records: Sequence[dict[str, Any]]) -> None:
    """`records` are those of the study's batches, which may come from several machines."""

    def distinct(key: str) -> str:
        return ", ".join(sorted({record[key] for record in records if record.get(key)}))

    def total(key: str) -> float:
        return round(sum(record.get(key, 0) for record in records), 1)

    write_json(
        folder / FILE,
        {
            "format_version": FORMAT_VERSION,
            "config": without_placement(config),
            "seeds": {key: config[key] for key in ("seed", "seeds") if key in config},
            "commit": _commit(),
            "packages": _versions(),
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
            },
        },
    )


def stored_config(folder: Path) -> Config:
    path = folder / FILE
    if not path.is_file():
        raise InputError(f"{folder}: has no {FILE}, so it is not the folder of a finished study")
    config = read_json(path, FORMAT_VERSION).get("config")
    if not isinstance(config, dict) or config.get("kind") not in KINDS:
        raise InputError(f"{path}: holds no config of a kind of study that this biaslearn knows")
    return config


def refuse_newer(folder: Path) -> None:
    """Leave alone a folder that a later release wrote. A damaged file is simply made again."""
    with contextlib.suppress(FileNotFoundError, DamagedFileError):
        read_json(folder / FILE, FORMAT_VERSION)
