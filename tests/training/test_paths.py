"""Which kernel is used, and what is said when it cannot be."""

import pytest
from small_tasks import needs_kernel

from biaslearn.errors import InputError
from biaslearn.training import paths
from biaslearn.training.runs import Schedule


@pytest.fixture(autouse=True)
def plain_environment(monkeypatch):
    monkeypatch.setenv(paths.KERNEL_VARIABLE, "")
    monkeypatch.setenv("JAX_PLATFORMS", "cpu")


def test_a_kernel_that_does_not_load_is_an_error_with_its_cause(monkeypatch):
    monkeypatch.setattr(paths, "_import_extension", lambda: ImportError("GLIBC_2.99 not found"))
    with pytest.raises(InputError, match=r"cannot be loaded \(GLIBC_2.99 not found\)"):
        paths.identity(Schedule())
    assert paths.identity(Schedule(kernel="jax"))["kernel"] == "jax"
    monkeypatch.setenv(paths.KERNEL_VARIABLE, "jax")
    assert paths.resolve(Schedule()).kernel == "jax"


def test_with_no_kernel_pure_jax_trains_unless_the_run_was_planned_with_one(monkeypatch):
    missing = ModuleNotFoundError(name="biaslearn.training._kernel")
    monkeypatch.setattr(paths, "_import_extension", lambda: missing)
    assert paths.resolve(Schedule()).kernel == "jax"
    monkeypatch.setenv(paths.KERNEL_VARIABLE, "fused")
    with pytest.raises(InputError, match="is not built"):
        paths.resolve(Schedule())


@needs_kernel
def test_instructions_that_the_processor_lacks_are_refused(monkeypatch):
    monkeypatch.setenv(paths.INSTRUCTIONS_VARIABLE, "avx1024")
    with pytest.raises(InputError, match=r"avx1024.*portable"):
        paths.resolve(Schedule())
