"""The versions of the installed libraries that a result depends on."""

import re
from collections.abc import Mapping
from functools import cache
from importlib import metadata

import yaml

from biaslearn.digests import digest
from biaslearn.pipeline import bundle

# For each library that computes or draws for us, the distributions that decide what it gives.
NUMERICAL = {
    "jax": ("jax", "jaxlib", "numpy"),
    "matplotlib": ("matplotlib",),
    "numpy": ("numpy",),
    "pandas": ("pandas", "numpy"),
    "pgmpy": ("pgmpy", "pandas", "scipy", "numpy"),
    "scipy": ("scipy", "numpy"),
    "sklearn": ("scikit-learn", "scipy", "numpy"),
    "statsmodels": ("statsmodels", "pandas", "scipy", "numpy"),
}
_pins: dict[str, str] = {}


def use_conda_pins() -> None:
    """Jobs will run in our conda environment, so its versions count and not this process's."""
    environment = yaml.safe_load(bundle.CONDA_ENVIRONMENT.read_bytes())
    [from_pip] = [entry["pip"] for entry in environment["dependencies"] if isinstance(entry, dict)]
    _pins.update(pin.split("==") for pin in from_pip)
    forget()


def forget() -> None:
    """A long-lived process, such as a notebook's, may outlast an upgrade."""
    version.cache_clear()
    _distributions_by_module.cache_clear()


@cache
def version(distribution: str) -> str:
    """Empty if it is not installed."""
    try:
        return _pins.get(distribution) or metadata.version(distribution)
    except metadata.PackageNotFoundError:
        return ""


def numerical(module: str) -> dict[str, str]:
    """The versions behind a top-level module that our own code imports."""
    return {name: version(name) for name in NUMERICAL.get(module, ())}


def behind(module: str) -> dict[str, str]:
    """The versions behind a top-level module that the user's code imports.

    Any library may decide the user's numbers, and so may any that it requires. The user's own
    package may be installed again under the same version, so its files' checksums count too.
    """
    if module in NUMERICAL:
        return numerical(module)
    owners = _distributions_by_module().get(module, [])
    found = {f"files of {module}": digest([_checksums(owner, module) for owner in owners])}
    waiting = list(owners)
    while waiting:
        name = re.sub(r"[-_.]+", "-", waiting.pop()).lower()
        if name not in found and name != "biaslearn" and version(name):
            found[name] = version(name)
            required = (line for line in metadata.requires(name) or () if "extra ==" not in line)
            waiting += (re.split(r"[^\w.-]", line)[0] for line in required)
    return found


def snapshot() -> dict[str, str]:
    return {name: version(name) for names in NUMERICAL.values() for name in names}


def changed_since(taken: Mapping[str, str]) -> list[str]:
    return [name for name, then in taken.items() if version(name) != then]


@cache
def _distributions_by_module() -> Mapping[str, list[str]]:
    return metadata.packages_distributions()


def _checksums(distribution: str, module: str) -> list[str]:
    """The installer's list of the module's files. A cached .pyc has no checksum there."""
    lines = (metadata.distribution(distribution).read_text("RECORD") or "").splitlines()
    return sorted(line for line in lines if re.match(rf"{module}[/.].*,sha256=", line))
