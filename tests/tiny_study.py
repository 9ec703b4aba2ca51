"""The tiny study that the engine's tests share."""

from pathlib import Path

from biaslearn.pipeline import config as study_config

ROOT = Path(__file__).parents[1]
TINY = ROOT / "tests" / "pipeline" / "tiny.yaml"


def tiny(**changes):
    return study_config.resolve(study_config.merged(study_config.read(TINY), changes), "")


def snapshot(folder, pattern="**/*"):
    """Each file's time and content, less Snakemake's own notes and the lock."""
    return {
        path.relative_to(folder).as_posix(): (path.stat().st_mtime_ns, path.read_bytes())
        for path in folder.glob(pattern)
        if path.is_file() and ".snakemake" not in path.parts and path.name != "lock"
    }
