"""Estimators that exist only in this process, such as a notebook's, made known to the jobs."""

import contextlib
import sys
import tempfile
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

from biaslearn import plugins
from biaslearn.errors import InputError
from biaslearn.startup import environment_restored


@contextlib.contextmanager
def plugged_in(files: Iterable[Path], estimators: Mapping[str, Any] | None) -> Iterator[None]:
    """Load these plug-ins for the length of the block, and one more that holds the estimators.

    That one lies in a private temporary folder, and reaches the jobs through the environment as
    any plug-in does. No result holds it or names it.
    """
    with environment_restored(), tempfile.TemporaryDirectory(prefix="biaslearn-") as folder:
        paths = list(files)
        if estimators is not None and (source := _source_of(estimators)):
            paths.append(Path(folder, "estimators.py"))
            paths[-1].write_text(source, encoding="utf-8")
        plugins.use_plugins(paths)
        yield


def _source_of(estimators: Mapping[str, Any]) -> str:
    import cloudpickle
    from sklearn import clone, get_config

    plugins.check_estimators(estimators, "estimators")
    if not estimators:
        return ""
    try:
        content = cloudpickle.dumps({name: clone(one) for name, one in estimators.items()})
    except Exception as error:
        raise InputError(f"estimators: cannot be copied to the jobs: {error}") from None
    # The jobs work in another folder, and must find the modules that this process can.
    folders = [str(Path(folder).absolute()) for folder in sys.path]
    return (
        "import pickle, sklearn, sys\n"
        f"sklearn.set_config(transform_output={get_config()['transform_output']!r})\n"
        f"sys.path += [folder for folder in {folders!r} if folder not in sys.path]\n"
        f"ESTIMATORS = pickle.loads({content!r})\n"
    )
