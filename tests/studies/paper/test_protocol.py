"""The bundled studies keep to what the paper states, and to the pilot's choices elsewhere."""

import pandas as pd
import pytest
from tiny_study import ROOT

from biaslearn import Network
from biaslearn.cli import main
from biaslearn.methods import get
from biaslearn.pipeline.config import find, read
from biaslearn.studies.kinds import resolve
from biaslearn.studies.paper.train import architecture_name
from biaslearn.studies.paper.variants.multiverse.plan import designs_of

STATED = {
    "n_bits": 14,
    "min_ones": 4,
    "max_ones": 10,
    "input_coding": "raw",
    "n_functions": 30,
    "n_families": 1,
    "n_datasets": 5,
    "n_test": 500,
    "n_validation": 200,
    "n_train": 300,
    "train_sizes": [50, 100, 300],
    "combination_sizes": [3, 6],
    "methods": ["separate", "shared_layers", "family_discovery", "affine_manifold"],
}


def bundled(name):
    return resolve(read(find(name)), name)


def designs(name):
    study = bundled(name)
    if study["kind"] == "multiverse":
        return list(designs_of(study).values())
    return [study.get("design", study)]


def kept(step):
    return pd.read_csv(ROOT / f"results/reference/pilot/{step}.csv").query("kept")


@pytest.mark.parametrize("name", ["paper", "replication", "multiverse", "closest"])
def test_a_study_that_is_compared_with_the_paper_has_its_protocol(name):
    for design in designs(name):
        assert {key: design[key] for key in STATED} == STATED
        architectures = set(map(tuple, design["architectures"]))
        assert len(architectures) == 23
        assert set(map(len, architectures)) == {0, 1, 2, 3, 4}
        assert len(design["grids"]["family_discovery"]["weights"]) == 5
        assert design["grids"]["family_discovery"]["max_components"] is None

        grid = design["grids"]["affine_manifold"]
        counts = {size: len(listed) for size, listed in grid["architectures"].items()}
        assert counts == {"50": 8, "100": 10, "300": 1}
        candidates = get("affine_manifold").candidates(grid, Network(14, (1, 8)), 3)
        assert [(one["d"], one["lambda"]) for one in candidates] == [
            (d, strength) for d in (1, 11, 21, 31, 40) for strength in (0, 0.01, 0.1, 1)
        ]


def test_the_multiverse_starts_from_the_papers_study():
    first = designs("multiverse")[0]
    paper = bundled("paper") | {"seed": first["seed"]}
    assert first == {key: paper[key] for key in first}


def test_closest_is_the_multiverses_closest_combination_on_fresh_seeds():
    rows = pd.read_csv(ROOT / "results/reference/multiverse/specifications.csv")
    number = rows.query("closest")["specification"].iloc[0]
    closest = bundled("closest")
    assert closest["design"] == bundled("multiverse")["specifications"][number - 1]
    assert not set(closest["seeds"]) & set(rows["seed"])


@pytest.mark.parametrize(
    ("name", "tables"),
    [("paper", ["table1", "table2"]), ("multiverse", ["cells", "effects", "specifications"])],
)
def test_the_committed_tables_follow_from_the_committed_scores(name, tables, tmp_path):
    stored = ROOT / "results/reference" / name
    assert main(["tables", str(stored), "--out", str(tmp_path)]) == 0
    for table in [*tables, "claims"]:
        pd.testing.assert_frame_equal(
            pd.read_csv(tmp_path / f"{table}.csv"), pd.read_csv(stored / f"{table}.csv")
        )


def test_the_open_choices_are_the_pilots():
    study = bundled("paper")
    settings = study | study["training"]
    for step, keys in {
        "units_rate_scale": ["activation", "learning_rate", "start_scale"],
        "same_start": ["same_start"],
        "length": ["max_epochs", "patience"],
    }.items():
        assert kept(step)[keys].iloc[0].to_dict() == {key: settings[key] for key in keys}

    weights = study["grids"]["family_discovery"]["weights"]
    assert kept("family_weights")[["from", "to"]].iloc[0].tolist() == [weights[0], weights[-1]]
    best = pd.concat(
        [kept("manifold_architectures").query("train_size < 300"), kept("manifold_finalists")]
    )
    for size, listed in study["grids"]["affine_manifold"]["architectures"].items():
        piloted = best.loc[best["train_size"] == int(size), "architecture"]
        assert set(map(architecture_name, listed)) == set(piloted)
