"""Does one job of a stored plan."""

import contextlib
import os
import resource
import sys
import time
from pathlib import Path

from biaslearn.digests import digest
from biaslearn.errors import InputError
from biaslearn.files import checksum
from biaslearn.outputs import publishing
from biaslearn.pipeline import clock, failures, fingerprint, index, libraries, provenance
from biaslearn.pipeline.devices import claim_device
from biaslearn.pipeline.jobs import Job
from biaslearn.pipeline.kinds import Kind, Kinds
from biaslearn.pipeline.plan import Plan, step_digest
from biaslearn.pipeline.scan import is_sound
from biaslearn.pipeline.store import Store, stacked

_AGAIN = "changed while the study was running; run it again"


def do_stored_job(kinds: Kinds, folder: Path, name: str, planned_digest: str) -> None:
    """Do a job in a process that exists to do jobs, and record its error if it fails."""
    with failures.recorded(folder, name):
        plan = Plan.load(folder)
        if name not in plan.jobs or plan.jobs[name].digest != planned_digest:
            raise InputError(f"{folder}: its plan {_AGAIN}")
        kind = kinds[plan.config["kind"]]
        os.environ.update(plan.environment)
        kind.runtime.use_device(plan.config["device"], plan.config["device_memory_mb"])
        print(do_job(kind, folder, plan, plan.jobs[name]), file=sys.stderr)


def do_job(kind: Kind, folder: Path, plan: Plan, job: Job) -> str:
    """Write the job's files, and give a line for its log."""
    if upgraded := libraries.changed_since(plan.versions):
        raise InputError(f"the version of {upgraded[0]} {_AGAIN}")
    return (_train if job.rule == "train" else _do_step)(kind, folder, plan, job)


def peak_mb() -> int:
    units = 2**20 if sys.platform == "darwin" else 2**10
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // units


def _train(kind: Kind, folder: Path, plan: Plan, job: Job) -> str:
    if changed := fingerprint.changed_since(plan.sources):
        raise InputError(f"{changed[0]}: {_AGAIN}")
    store, batches = Store(folder), [plan.batches[key] for key in job.keys]
    present, usage = store.keys(), kind.runtime.usage
    pending = [b for b in batches if not (b.key in present and is_sound(store, b.key))]
    left = {batch.key for batch in pending}
    device = claim_device(plan.config["device"] if pending else "cpu")
    with device, contextlib.suppress(clock.OutOfTime):
        for batch in clock.in_time(pending, plan.deadline):
            started, compiled = time.process_time(), usage()["compile_seconds"]
            with clock.until(plan.deadline if batch.stage else None):
                arrays = kind.compute(plan.config, batch, store)
            record = usage() | provenance.surroundings() | {"peak_mb": peak_mb()}
            record["compile_seconds"] -= compiled
            record["cpu_seconds"] = time.process_time() - started
            store.save(batch, arrays, record)
            left.remove(batch.key)

    # A job that ran out of time is recorded as the batches it finished. The next run does the rest.
    done = [batch for batch in batches if batch.key not in left]
    runs = stacked(kind.run_scores(batch, store.load(batch)) for batch in done)
    checksums = {batch.key: checksum(store.path(batch.key)) for batch in done}
    runs.attrs["batches"] = checksums
    name = digest(sorted(checksums))
    with publishing(folder, job.name, digest=name, batches=checksums) as staging:
        path = staging / job.outputs[0]
        path.parent.mkdir(parents=True)
        runs.to_parquet(path, compression="zstd", index=False)
    kernel = f"; kernel: {usage()['kernel']}" if usage()["kernel"] else ""
    kept = len(batches) - len(pending)
    return f"computed {len(done) - kept} batches and kept {kept}{kernel}"


def _do_step(kind: Kind, folder: Path, plan: Plan, job: Job) -> str:
    [step] = [step for step in kind.steps if step.rule == job.rule]
    batches = list(plan.batches.values())
    is_edited = fingerprint.changed_since(plan.all_sources)
    if is_edited and step_digest(kind, step, plan.config, batches) != job.digest:
        raise InputError(f"the source of {job.rule} {_AGAIN}")
    # The digest already covers what `score` reads, however the batches were cut into jobs.
    read = {} if job.rule == "score" else {name: checksum(folder / name) for name in job.inputs}
    with publishing(folder, job.name, digest=job.digest, inputs=read) as staging:
        if job.rule == "score":
            _score(kind, Store(folder), plan, job, staging)
        else:
            kind.call(step, plan.config, folder, staging)
    for name in job.outputs:
        if name.endswith("/"):
            (folder / name).mkdir(exist_ok=True)
    return f"wrote {', '.join(job.outputs)}"


def _score(kind: Kind, store: Store, plan: Plan, job: Job, out: Path) -> None:
    """Score the batches that the training jobs list in their files."""
    import pandas as pd

    trained: dict[str, str] = {}
    for name in job.inputs:
        trained |= pd.read_parquet(store.folder / name, columns=[]).attrs["batches"]
    batches, present = clock.whole_stages(plan.batches.values(), trained), store.keys()
    for batch in batches:
        if batch.key not in present or checksum(store.path(batch.key)) != trained.get(batch.key):
            raise InputError(f"{store.path(batch.key)}: is missing or altered; run the study again")
    kind.collect(plan.config, batches, store, out)
    lines, records = [], []
    for batch in batches:
        arrays, record = store.read(batch.key)
        lines.append(index.line(batch, arrays, record))
        records.append(record)
    index.write(out, lines)
    provenance.write(out, plan.config, records)
