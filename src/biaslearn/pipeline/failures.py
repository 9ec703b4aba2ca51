"""Why a job failed: the job writes it as JSON, and the command that started the run reads it."""

import contextlib
import shutil
import traceback
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Literal

from biaslearn.errors import InputError, JobFailedError, cause_of, say
from biaslearn.files import read_json, write_json
from biaslearn.outputs import STATE
from biaslearn.pipeline.jobs import LOG
from biaslearn.pipeline.store import Store

FORMAT_VERSION = 1
LINES_SHOWN = 25
_FOLDER = f"{STATE}/errors"
# With less free space than this, a job may have failed to write even its error.
_FULL_BYTES = 1 << 16


@contextlib.contextmanager
def recorded(folder: Path, job: str) -> Iterator[None]:
    """Leave a record unless the block succeeds."""
    path = folder / _FOLDER / f"{job}.json"

    def record(outcome: Literal["stopped", "refused", "crashed"], message: str = "") -> None:
        # A file's name may hold bytes that are not UTF-8.
        message = message.encode(errors="backslashreplace").decode()
        write_json(path, {"format_version": FORMAT_VERSION, "outcome": outcome, "message": message})

    # A job that is killed cannot write anything, so this record is written in advance.
    record("stopped")
    try:
        yield
    except (InputError, OSError) as error:
        record("refused", cause_of(error))
        raise
    except (Exception, SystemExit):
        record("crashed", traceback.format_exc())
        raise
    path.unlink()


def forget(folder: Path) -> None:
    shutil.rmtree(folder / _FOLDER, ignore_errors=True)


def failed_jobs(folder: Path) -> list[str]:
    return sorted(path.stem for path in (folder / _FOLDER).glob("*.json"))


def error_of(folder: Path, jobs: Iterable[str]) -> InputError | JobFailedError:
    """The error to raise for these failed jobs. A refusal of the input is the most useful one."""
    if Store(folder).keys():
        say("finished work is kept, and the same command carries on")
    records = {job: _read(folder / _FOLDER / f"{job}.json") for job in jobs}
    order = ("refused", "crashed", "stopped")
    job = min(records, key=lambda job: order.index(records[job][0]))
    (outcome, message), log = records[job], folder / LOG.format(job)
    if outcome == "refused":
        return InputError(message)
    if outcome == "crashed":
        ending = message.splitlines()[-LINES_SHOWN:]
        return JobFailedError("\n".join([f"a job failed; {log} ends:", *ending]))
    if shutil.disk_usage(folder).free < _FULL_BYTES:
        return InputError(f"{folder}: No space left on device")
    return JobFailedError(
        f"a job was stopped, perhaps for want of memory or time; its log is {log}"
    )


def _read(path: Path) -> tuple[str, str]:
    record = read_json(path, FORMAT_VERSION) if path.exists() else {}
    return record.get("outcome", "stopped"), record.get("message", "")
