"""How the study plugs into the workflow. A batch is one trial."""

from pathlib import Path

from biaslearn.digests import digest
from biaslearn.errors import InputError
from biaslearn.files import Arrays
from biaslearn.pipeline import fingerprint
from biaslearn.pipeline.batches import Batch
from biaslearn.pipeline.kinds import Config
from biaslearn.pipeline.store import Store
from biaslearn.studies.bayes_nets.families import bif_text, parse_bif

COLLECT_SOURCE = ["biaslearn.studies.bayes_nets.kind"]
REPORT_SOURCE = ["biaslearn.studies.bayes_nets.report"]

_COORDINATES = ("network", "relation", "trial")
_SETTINGS = (
    *("seed", "tasks", "deletion_probability", "train_rows", "validation_rows", "test_rows"),
    *("penalties", "prior_sizes", "max_parents"),
)


def complete(config: Config) -> Config:
    if 0 not in config["penalties"]:
        raise InputError("penalties: must include 0, which is the search without sharing")
    grids = {key: sorted(map(float, config[key])) for key in ("penalties", "prior_sizes")}
    return config | grids | {"networks": sorted(config["networks"])}


def plan(config: Config) -> list[Batch]:
    source = fingerprint.of("biaslearn.studies.bayes_nets.train")
    common = {key: config[key] for key in _SETTINGS}
    searches = len(config["penalties"]) * len(config["prior_sizes"]) * config["tasks"]
    batches = []
    for network in config["networks"]:
        content = digest(bif_text(network, config.get("data_dir")))
        batches += [
            Batch(
                common | {"network": network, "bif": content, "relation": relation, "trial": trial},
                source,
                job=f"{network}-{relation}",
                seconds=searches * (0.05 + 5e-5 * config["train_rows"]),
            )
            for relation in ("related", "unrelated")
            for trial in range(config["trials"])
        ]
    return batches


def compute(config: Config, batch: Batch, store: Store) -> Arrays:
    from biaslearn.studies.bayes_nets.train import run_trial

    name = batch.settings["network"]
    return run_trial(parse_bif(name, bif_text(name, config.get("data_dir"))), batch.settings)


def collect(config: Config, batches: list[Batch], store: Store, folder: Path) -> None:
    import pandas as pd

    from biaslearn.report.tables import write_csv

    def gathered(part: str) -> pd.DataFrame:
        frames = {
            tuple(batch.settings[key] for key in _COORDINATES): pd.DataFrame(
                store.load(batch)[part]
            )
            for batch in batches
        }
        return pd.concat(frames, names=[*_COORDINATES, None]).reset_index(list(_COORDINATES))

    write_csv(folder / "scores.csv", gathered("scores"))
    settings = ["network", "relation", "method", "prior_size", "penalty"]
    curves = gathered("validation").groupby(settings, as_index=False)["log_likelihood"].mean()
    write_csv(folder / "diagnostics.csv", curves)


def report(config: Config, folder: Path, out: Path) -> None:
    from biaslearn.studies.bayes_nets.report import write_report

    write_report(config, folder, out)
