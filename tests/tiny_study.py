"""The tiny study that the engine's tests share."""

import contextlib
import time
from pathlib import Path

import psutil

from biaslearn.pipeline import config as study_config
from biaslearn.studies.kinds import KINDS, resolve

KIND = KINDS["boolean"]
ROOT = Path(__file__).parents[1]
TINY = ROOT / "tests" / "pipeline" / "tiny.yaml"


def tiny(**changes):
    return resolve(study_config.merged(study_config.read(TINY), changes), "")


def snapshot(folder, pattern="**/*"):
    """Each file's time and content, less Snakemake's own notes and the lock."""
    return {
        path.relative_to(folder).as_posix(): (path.stat().st_mtime_ns, path.read_bytes())
        for path in folder.glob(pattern)
        if path.is_file()
        and ".snakemake" not in path.parts
        and path.suffix not in (".lock", ".holder")
    }


def wait_until_ended(processes, seconds=60):
    deadline = time.monotonic() + seconds
    for process in processes:
        with contextlib.suppress(psutil.NoSuchProcess):
            while process.is_running() and process.status() != psutil.STATUS_ZOMBIE:
                assert time.monotonic() < deadline, f"{process.cmdline()} runs on"
                time.sleep(0.05)


def keys(config):
    return [batch.key for batch in KINDS[config["kind"]].plan(config)]
