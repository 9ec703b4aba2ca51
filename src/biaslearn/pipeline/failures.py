"""Tells the user why a run stopped, from the logs of its unfinished steps."""

import shutil
import sys
from pathlib import Path

from biaslearn.errors import PREFIX
from biaslearn.pipeline.manifests import receipt
from biaslearn.pipeline.plan import Plan

# Snakemake's exit status once a job's crash has been shown; its own failures give 1.
EXPLAINED = 3
KEPT = "finished work is kept, and the same command carries on"
_LINES_SHOWN = 25
_FULL_BYTES = 1 << 16


def disk_is_full(folder: Path) -> bool:
    return shutil.disk_usage(folder).free < _FULL_BYTES


def explain(folder: Path, plan: Plan, since: float) -> int | None:
    """Print the cause and give the exit status, or None if no step that began is to blame."""
    logs = {
        log: log.read_text(encoding="utf-8", errors="replace").strip()
        for step in plan.steps
        # File times can lag the clock by a tick.
        if (log := folder / "logs" / f"{step}.log").exists()
        and log.stat().st_mtime >= since - 1
        and not (folder / receipt(step)).exists()
    }
    messages = {text[text.rindex(PREFIX) :] for text in logs.values() if PREFIX in text}
    crashes = {log: text for log, text in logs.items() if PREFIX not in text}
    if not messages and disk_is_full(folder):
        messages, crashes = {f"{PREFIX}{folder}: No space left on device"}, {}
    for message in sorted(messages):
        print(message, file=sys.stderr)
    for log, text in crashes.items():
        if "Traceback" in text:
            lines = text.splitlines()[-_LINES_SHOWN:]
            print(f"biaslearn: a job failed; {log} ends:", *lines, sep="\n", file=sys.stderr)
        else:
            cause = "perhaps for want of memory or time"
            print(f"biaslearn: a job was stopped, {cause}; its log is {log}", file=sys.stderr)
    if not (messages or crashes):
        return None
    if any(folder.glob("batches/*.npz")):
        print(f"biaslearn: {KEPT}", file=sys.stderr)
    return EXPLAINED if crashes else 2
