"""Tells the user why a run stopped, from the logs of its unfinished jobs."""

import shutil
import sys
from collections.abc import Iterable
from pathlib import Path

from biaslearn.errors import PREFIX, say
from biaslearn.outputs import manifest_path
from biaslearn.pipeline.folder import LOG
from biaslearn.pipeline.store import Store

# Snakemake's exit status once a job's crash has been shown; its own failures give 1.
EXPLAINED = 3
KEPT = "finished work is kept, and the same command carries on"
LINES_SHOWN = 25
_FULL_BYTES = 1 << 16


def explain(folder: Path, jobs: Iterable[str], since: float) -> int | None:
    """Print the cause and give the exit status, or None if no job that began is to blame."""
    logs = {
        log: log.read_text(encoding="utf-8", errors="replace").strip()
        for name in jobs
        # File times can lag the clock by a tick.
        if (log := folder / LOG.format(name)).exists()
        and log.stat().st_mtime >= since - 1
        and not manifest_path(folder, name).exists()
    }
    messages = {text[text.rindex(PREFIX) :] for text in logs.values() if PREFIX in text}
    crashes = {log: text for log, text in logs.items() if PREFIX not in text}
    if not messages and shutil.disk_usage(folder).free < _FULL_BYTES:
        messages, crashes = {f"{PREFIX}{folder}: No space left on device"}, {}
    for message in sorted(messages):
        print(message, file=sys.stderr)
    for log, text in crashes.items():
        if "Traceback" in text:
            say("\n".join([f"a job failed; {log} ends:", *text.splitlines()[-LINES_SHOWN:]]))
        else:
            say(f"a job was stopped, perhaps for want of memory or time; its log is {log}")
    if not (messages or crashes):
        return None
    if Store(folder).keys():
        say(KEPT)
    return EXPLAINED if crashes else 2
