"""Does one job of a stored plan."""

import os
import resource
import sys
import time
from pathlib import Path

from biaslearn.errors import InputError
from biaslearn.files import checksum
from biaslearn.outputs import publishing
from biaslearn.pipeline import fingerprint, index, provenance
from biaslearn.pipeline.devices import claim_device
from biaslearn.pipeline.jobs import Job
from biaslearn.pipeline.kinds import Kind, Kinds
from biaslearn.pipeline.plan import Plan, step_digest
from biaslearn.pipeline.scan import is_sound
from biaslearn.pipeline.store import Store, stacked

_AGAIN = "changed while the study was running; run it again"


def do_job(kinds: Kinds, folder: Path, name: str, planned_digest: str) -> None:
    plan = Plan.load(folder)
    if name not in plan.jobs or plan.jobs[name].digest != planned_digest:
        raise InputError(f"{folder}: its plan {_AGAIN}")
    kind, job = kinds[plan.config["kind"]], plan.jobs[name]
    os.environ.update(plan.environment)
    kind.runtime.use_device(plan.config["device"], plan.config["device_memory_mb"])
    if job.rule == "train":
        _train(kind, folder, plan, job)
    else:
        _do_step(kind, folder, plan, job)


def _peak_mb() -> int:
    units = 2**20 if sys.platform == "darwin" else 2**10
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // units


def _train(kind: Kind, folder: Path, plan: Plan, job: Job) -> None:
    if changed := fingerprint.changed_since(plan.sources):
        raise InputError(f"{changed[0]}: {_AGAIN}")
    store, batches = Store(folder), [plan.batches[key] for key in job.keys]
    present, usage = store.keys(), kind.runtime.usage
    pending = [b for b in batches if not (b.key in present and is_sound(store, b.key))]
    with claim_device(plan.config["device"] if pending else "cpu"):
        for batch in pending:
            started, compiled = time.process_time(), usage()["compile_seconds"]
            arrays = kind.compute(plan.config, batch, store)
            record = usage() | provenance.surroundings() | {"peak_mb": _peak_mb()}
            record["compile_seconds"] -= compiled
            record["cpu_seconds"] = time.process_time() - started
            store.save(batch, arrays, record)

    runs = stacked(kind.run_scores(batch, store.load(batch)) for batch in batches)
    checksums = {key: checksum(store.path(key)) for key in job.keys}
    with publishing(folder, job.name, digest=job.digest, batches=checksums) as staging:
        path = staging / job.outputs[0]
        path.parent.mkdir(parents=True)
        runs.to_parquet(path, compression="zstd", index=False)
    kernel = f"; kernel: {usage()['kernel']}" if usage()["kernel"] else ""
    kept = len(batches) - len(pending)
    print(f"computed {len(pending)} batches and kept {kept}{kernel}", file=sys.stderr)


def _do_step(kind: Kind, folder: Path, plan: Plan, job: Job) -> None:
    [step] = [step for step in kind.steps if step.rule == job.rule]
    batches = list(plan.batches.values())
    if step_digest(kind, step, plan.config, batches) != job.digest:
        raise InputError(f"the source of {job.rule} {_AGAIN}")
    # The scores come from the batches, which the digest names; the other steps read files.
    read = {} if job.rule == "score" else {name: checksum(folder / name) for name in job.inputs}
    with publishing(folder, job.name, digest=job.digest, inputs=read) as staging:
        if job.rule == "score":
            _score(kind, Store(folder), plan, staging)
        else:
            kind.call(step, plan.config, folder, staging)
    for name in job.outputs:
        if name.endswith("/"):
            (folder / name).mkdir(exist_ok=True)


def _score(kind: Kind, store: Store, plan: Plan, out: Path) -> None:
    if missing := plan.batches.keys() - store.keys():
        raise InputError(f"{store.path(min(missing))}: is missing; run the study again")
    kind.collect(plan.config, list(plan.batches.values()), store, out)
    lines, records = [], []
    for batch in plan.batches.values():
        arrays, record = store.read(batch.key)
        lines.append(index.line(batch, arrays, record))
        records.append(record)
    index.write(out, lines)
    provenance.write(out, plan.config, records)
