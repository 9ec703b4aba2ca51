"""A process that does a study's jobs.

    python _job.py FOLDER JOB DIGEST    one job, as every rule of the Snakefile runs it
    python _job.py FOLDER SOCKET        each job that `pipeline.local` sends to this descriptor

It loads the package from beside this file, so that a job runs the source that planned it even
under an interpreter that has only the dependencies, as in a conda environment.
"""

import importlib.util
import os
import site
import sys
from pathlib import Path


def main(folder: str, *arguments: str) -> int:
    parent, package = os.getppid(), Path(__file__).parents[1]
    spec = importlib.util.spec_from_file_location("biaslearn", package / "__init__.py")
    assert spec is not None and spec.loader is not None
    module = sys.modules["biaslearn"] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)

    from biaslearn import startup
    from biaslearn.training import runtime

    startup.end_with_parent(parent)
    startup.collect_garbage_seldom()
    runtime.use_one_thread()
    runtime.use_compilation_cache()

    from multiprocessing.connection import Connection

    from biaslearn.errors import exit_status
    from biaslearn.pipeline import bundle, local, worker

    for place in filter(None, os.environ.get(bundle.PLUGIN_SITES_VARIABLE, "").split(os.pathsep)):
        site.addsitedir(place)

    from biaslearn.studies.kinds import KINDS

    path = Path(folder).resolve()
    if len(arguments) == 1:
        return exit_status(lambda: local.serve(KINDS, path, Connection(int(arguments[0]))))
    return exit_status(lambda: worker.do_stored_job(KINDS, path, *arguments))


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
