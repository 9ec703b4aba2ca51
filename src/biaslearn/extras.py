"""Optional dependencies, and what to tell someone who lacks one."""

import importlib.util

from biaslearn.errors import InputError


def require(package: str, *, extra: str, purpose: str) -> None:
    """Stop, before any work is done, if `package` is not installed. It is not imported."""
    if importlib.util.find_spec(package) is None:
        raise InputError(
            f"{purpose} needs {package}, which is not installed; in a clone of biaslearn, run: "
            f'pip install ".[{extra}]"'
        )
