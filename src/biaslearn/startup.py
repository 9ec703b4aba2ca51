"""How our processes start and end: cheaply, and leaving nothing behind."""

import atexit
import contextlib
import gc
import os
import threading
import time
from collections.abc import Callable, Iterator

_SECONDS_BETWEEN_LOOKS = 0.25


def collect_garbage_seldom() -> None:
    """At Python's default, collecting takes half of the time of importing pandas or JAX."""
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)


def end_with_parent(parent: int, end: Callable[[], object] = lambda: os._exit(1)) -> None:
    """Call `end` once the process `parent`, which started this one, is gone.

    A parent that gets `kill -9` cannot stop its children, so each child watches for that itself.
    """

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(_SECONDS_BETWEEN_LOOKS)
        end()

    threading.Thread(target=watch, daemon=True).start()


@contextlib.contextmanager
def environment_restored() -> Iterator[None]:
    """A run sets variables for its jobs, such as JAX_PLATFORMS, that the caller must not keep."""
    before = dict(os.environ)
    try:
        yield
    finally:
        for name in os.environ.keys() - before.keys():
            del os.environ[name]
        os.environ.update(before)
