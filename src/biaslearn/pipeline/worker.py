"""Does one step of the study whose folder is the working directory."""

import resource
import shutil
import sys
import time
from pathlib import Path

from biaslearn.errors import DamagedFileError, InputError
from biaslearn.pipeline import index, manifests, provenance
from biaslearn.pipeline.batches import Batch
from biaslearn.pipeline.devices import claim_device
from biaslearn.pipeline.folder import running_config
from biaslearn.pipeline.jobs import Job
from biaslearn.pipeline.kinds import Config, kind_of
from biaslearn.pipeline.plan import Plan, make_plan
from biaslearn.pipeline.store import Store
from biaslearn.training import runtime
from biaslearn.training.paths import use_device


def do_step(folder: Path, step: str) -> None:
    config = running_config(folder)
    use_device(config["device"], config["device_memory_mb"])
    plan = make_plan(config)
    if step in plan.jobs:
        with claim_device(config["device"]):
            _train(folder, config, plan.jobs[step])
    elif step == plan.collect:
        _collect(folder, config, plan)
    elif step == plan.report:
        with manifests.publishing(folder, step) as staging:
            kind_of(config).report(config, folder, staging)
        shutil.rmtree(folder / manifests.OUTDATED, ignore_errors=True)
    else:
        raise InputError(
            f"{step}: the source or the data changed while the study was running; run it again"
        )


def _is_sound(store: Store, batch: Batch) -> bool:
    try:
        store.load(batch)
    except FileNotFoundError:
        return False
    except DamagedFileError as error:
        print(f"biaslearn: {error}, and will be made again", file=sys.stderr)
        return False
    return True


def _peak_mb() -> int:
    units = 2**20 if sys.platform == "darwin" else 2**10
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // units


def _train(folder: Path, config: Config, job: Job) -> None:
    kind, store = kind_of(config), Store(folder)
    pending = [batch for batch in job.batches if not _is_sound(store, batch)]
    for batch in pending:
        started, compiled = time.process_time(), runtime.usage()["compile_seconds"]
        arrays = kind.compute(config, batch, store)
        record = runtime.usage() | provenance.surroundings() | {"peak_mb": _peak_mb()}
        record["compile_seconds"] -= compiled
        record["cpu_seconds"] = time.process_time() - started
        store.save(batch, arrays, record)
    manifests.write(folder, job.name, [store.path(batch) for batch in job.batches])
    kernel = runtime.usage()["kernel"]
    print(
        f"computed {len(pending)} batches and kept {len(job.batches) - len(pending)}"
        + (f"; kernel: {kernel}" if kernel else ""),
        file=sys.stderr,
    )


def _collect(folder: Path, config: Config, plan: Plan) -> None:
    store = Store(folder)
    with manifests.publishing(folder, plan.collect) as staging:
        kind_of(config).collect(config, plan.batches, store, staging)
        records = [store.record(batch) for batch in plan.distinct]
        noted = zip(plan.distinct, records, strict=True)
        index.write(staging, [index.line(b, store.load(b), record) for b, record in noted])
        provenance.write(staging, config, records)
