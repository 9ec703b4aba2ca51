import os
import zlib
from unittest import mock

import pytest

from biaslearn.training import runtime


@pytest.fixture
def cache(tmp_path):
    with mock.patch.dict(os.environ, XDG_CACHE_HOME=str(tmp_path)):
        os.environ.pop("JAX_COMPILATION_CACHE_DIR", None)
        runtime.use_compilation_cache()
        yield tmp_path / "biaslearn" / "xla"


def entry(cache, number, content):
    (path := cache / f"jit_train-{number:064x}-cache").write_bytes(content)
    (cache / f"jit_train-{number:064x}-atime").write_bytes(bytes(8))
    return path


def test_a_cut_entry_is_removed_and_nothing_else(cache):
    whole = zlib.compress(bytes(range(256)))
    kept = {entry(cache, 0, whole), cache / "notes"}
    (cache / "notes").write_text("mine")
    entry(cache, 1, whole[:-5])
    entry(cache, 2, b"")
    runtime.use_compilation_cache()
    assert set(cache.glob("[!.]*")) - set(cache.glob("*-atime")) == kept


def test_jax_bounds_the_cache_and_finds_no_entry_that_it_could_not_evict(cache):
    (cache / f"jit_train-{0:064x}-cache").write_bytes(zlib.compress(b"from an unbounded cache"))
    runtime.use_compilation_cache()
    assert not list(cache.glob("*-cache"))
    assert int(os.environ["JAX_COMPILATION_CACHE_MAX_SIZE"]) == runtime.MAX_CACHE_BYTES


def test_there_is_no_cache_where_none_can_be_written(cache):
    os.environ["XDG_CACHE_HOME"] = "/dev/null/cache"
    del os.environ["JAX_COMPILATION_CACHE_DIR"]
    runtime.use_compilation_cache()
    assert "JAX_COMPILATION_CACHE_DIR" not in os.environ


def test_a_job_has_one_thread_under_apples_blas_too():
    with mock.patch.dict(os.environ):
        runtime.use_one_thread()
        assert os.environ["VECLIB_MAXIMUM_THREADS"] == "1"
