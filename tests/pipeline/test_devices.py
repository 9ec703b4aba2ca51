"""No GPU is used here: these test only which one a job would take."""

import os
import threading
from unittest import mock

import pytest

from biaslearn.errors import InputError
from biaslearn.pipeline import devices


@pytest.fixture(autouse=True)
def machine(tmp_path, monkeypatch):
    monkeypatch.setattr(devices, "find_spec", lambda name: object())
    monkeypatch.setattr(devices.tempfile, "gettempdir", lambda: tmp_path)
    with mock.patch.dict(os.environ):
        yield


def claim(**environment):
    os.environ.update(environment)
    return devices.claim_device("gpu")


@pytest.mark.parametrize("listed", ["", "-1"])
def test_a_job_that_is_allowed_no_gpu_takes_none(listed):
    with pytest.raises(InputError, match="gives none"), claim(CUDA_VISIBLE_DEVICES=listed):
        pass


def test_jobs_on_one_machine_take_different_gpus_and_compute_deterministically():
    with claim(CUDA_VISIBLE_DEVICES="0,1"), claim(CUDA_VISIBLE_DEVICES="0,1"):
        assert os.environ["CUDA_VISIBLE_DEVICES"] == "1"
        assert "--xla_gpu_deterministic_ops" in os.environ["XLA_FLAGS"]


def test_slurm_jobs_that_each_see_device_0_do_not_wait_for_each_other():
    def second():
        with claim(CUDA_VISIBLE_DEVICES="0", SLURM_JOB_ID="2"):
            pass

    with claim(CUDA_VISIBLE_DEVICES="0", SLURM_JOB_ID="1"):
        (thread := threading.Thread(target=second, daemon=True)).start()
        thread.join(timeout=60)
        assert not thread.is_alive()
