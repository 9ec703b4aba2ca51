"""The data and the arms of each study."""

from importlib import import_module

from biaslearn.pipeline.kinds import Config
from biaslearn.studies.extra_tasks.systems.base import System

SYSTEMS = {
    "parity": "Parity",
    "peaks": "Peaks",
    "inputs_as_outputs": "InputsAsOutputs",
    "sites": "Sites",
    "extra_tasks": "ExtraTasks",
}


def system_of(config: Config) -> System:
    name = config["system"]
    return getattr(import_module(f"{__name__}.{name}"), SYSTEMS[name])()
