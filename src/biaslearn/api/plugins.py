"""Estimators that exist only in this process, such as a notebook's, made known to the jobs."""

import contextlib
import dis
import io
import sys
import tempfile
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from types import CodeType, ModuleType
from typing import Any

import cloudpickle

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
    from sklearn import clone, get_config

    plugins.check_estimators(estimators, "estimators")
    if not estimators:
        return ""
    pickler = _NotingPickler(content := io.BytesIO())
    try:
        pickler.dump({name: clone(one) for name, one in estimators.items()})
    except Exception as error:
        raise InputError(f"estimators: cannot be copied to the jobs: {error}") from None
    # The jobs work in another folder, and must find the modules that this process can.
    folders = [str(Path(folder).absolute()) for folder in sys.path]
    return (
        "import pickle, sklearn, sys\n"
        f"sklearn.set_config(transform_output={get_config()['transform_output']!r})\n"
        f"sys.path += [folder for folder in {folders!r} if folder not in sys.path]\n"
        f"ESTIMATORS = pickle.loads({content.getvalue()!r})\n"
        # This is never called. It shows the plug-in's fingerprint which modules the pickle uses.
        f"def uses(): return [__import__(name) for name in {sorted(pickler.modules)!r}]\n"
    )


class _NotingPickler(cloudpickle.Pickler):
    """Notes the modules whose code the pickle refers to, or imports when it runs."""

    def __init__(self, stream: io.BytesIO) -> None:
        super().__init__(stream)
        self.modules: set[str] = set()

    def persistent_id(self, value: Any) -> None:
        """Pickle calls this for each object."""
        if isinstance(value, ModuleType):
            self.modules.add(value.__name__)
        elif isinstance(value, CodeType):
            self.modules.update(_imported_by(value))
        elif callable(value) and isinstance(module := getattr(value, "__module__", None), str):
            self.modules |= {module} - {"__main__"}  # The script's own code is in the pickle.


def _imported_by(code: CodeType) -> Iterator[str]:
    module = ""
    for step in dis.get_instructions(code):
        if step.opname == "IMPORT_NAME":
            yield (module := step.argval)
        elif step.opname == "IMPORT_FROM":
            yield f"{module}.{step.argval}"
