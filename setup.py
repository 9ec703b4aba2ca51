"""The build steps that pyproject.toml cannot state: C++ extensions, and the bundled workflow."""

import hashlib
import platform
import shutil
import sys
import sysconfig
from pathlib import Path

from setuptools import Extension, setup
from setuptools.command.build_py import build_py

KERNEL = Path("src/biaslearn/training/kernel")
# Those for which JAX has a build, less Windows, where Snakemake's jobs have no shell.
PLATFORMS = {("linux", "x86_64"), ("linux", "aarch64"), ("darwin", "arm64")}
# One build serves every Python from 3.11 on, except a free-threaded one, which has no stable ABI.
HAS_STABLE_ABI = not sysconfig.get_config_var("Py_GIL_DISABLED")
ABI_MACROS = [("Py_LIMITED_API", "0x030B0000")] if HAS_STABLE_ABI else []

if (sys.platform, platform.machine()) not in PLATFORMS:
    sys.exit(
        "biaslearn runs on Linux (x86-64 or ARM64) and on macOS with Apple silicon, and this is "
        f"{sys.platform} on {platform.machine()}. On Windows, install it under WSL."
    )


class BundleWorkflow(build_py):
    """Copy the workflow into the package, so that the command works outside a checkout."""

    def run(self) -> None:
        super().run()
        if self.editable_mode:
            return
        bundle = Path(self.build_lib, "biaslearn", "_bundle")
        shutil.rmtree(bundle, ignore_errors=True)
        for folder in ("workflow", "profiles", "envs"):
            shutil.copytree(folder, bundle / folder)
        for file in ("Snakefile", "config.yaml"):
            shutil.copy(file, bundle)


def kernel() -> list[Extension]:
    flags = ["-std=c++17", "-O2", "-g0", "-ffp-contract=fast", "-fno-math-errno", "-Wno-psabi"]
    source = b"".join(file.read_bytes() for file in sorted(KERNEL.iterdir()))
    digest = hashlib.sha256(source).hexdigest()[:15]
    return [
        Extension(
            "biaslearn.training._kernel",
            sources=sorted(map(str, KERNEL.glob("*.cc"))),
            depends=sorted(map(str, KERNEL.iterdir())),
            extra_compile_args=[*flags, "-fno-exceptions", "-fvisibility=hidden"],
            define_macros=[*ABI_MACROS, ("BIASLEARN_SOURCE", f"0x{digest}")],
            py_limited_api=HAS_STABLE_ABI,
            # With no compiler the package still installs, and trains in pure JAX.
            optional=True,
        )
    ]


def trees() -> Extension:
    """It must round as NumPy does, which takes its place where there is no compiler."""
    return Extension(
        "biaslearn.tabular._trees",
        sources=["src/biaslearn/tabular/trees.cc"],
        extra_compile_args=["-std=c++17", "-O2", "-g0", "-ffp-contract=off"],
        define_macros=ABI_MACROS,
        py_limited_api=HAS_STABLE_ABI,
        optional=True,
    )


setup(
    ext_modules=[*kernel(), trees()],
    cmdclass={"build_py": BundleWorkflow},
    options={"bdist_wheel": {"py_limited_api": "cp311"}} if HAS_STABLE_ABI else {},
)
