import pandas as pd
import pytest

from biaslearn import InputError
from biaslearn.pipeline.config import find, read
from biaslearn.studies.common.claims import Claim, claims_frame
from biaslearn.studies.kinds import KINDS, resolve
from biaslearn.studies.paper.variants.replication_report import count_cells, count_claims


@pytest.fixture(scope="module")
def design(tiny):
    methods = ["separate", "shared_layers"]
    return tiny | {"train_sizes": [50], "combination_sizes": [3], "methods": methods}


@pytest.fixture(scope="module")
def replication(design, run_study):
    return run_study({"kind": "replication", "seeds": [5, 4], "design": design})


def test_a_design_chosen_to_match_says_so_in_every_result(replication, tmp_path):
    config, folder = replication
    KINDS["replication"].report(config | {"chosen_to_match": True}, folder, tmp_path)
    # With two methods, Table 2 has no rows.
    names = {path.name for path in tmp_path.iterdir() if path.is_file()} - {"table2.csv"}
    assert len(names) == 9
    for name in names:
        assert "no independent replication" in (tmp_path / name).read_text(), name
        assert "no independent replication" not in (folder / name).read_text(), name


def test_each_seed_is_the_plain_study_on_that_seed(design, replication, run_study):
    _, folder = replication
    _, plain = run_study({"kind": "boolean", "seed": 5, **design})
    for name in ("scores.csv", "diagnostics.csv"):
        rows = pd.read_csv(folder / name).query("seed == 5").drop(columns="seed")
        pd.testing.assert_frame_equal(rows.reset_index(drop=True), pd.read_csv(plain / name))
    table = pd.read_csv(folder / "table1.csv")
    assert table["p_5"].tolist() == pd.read_csv(plain / "table1.csv")["p_value"].tolist()
    assert table["p_4"].tolist() != table["p_5"].tolist()
    assert len(pd.read_csv(folder / "claims.csv")) == 12
    assert "not the paper" in (folder / "report.html").read_text()


def test_the_bundled_replication_changes_only_the_seed():
    config, paper = (resolve(read(find(name)), name) for name in ("replication", "paper"))
    assert len(config["seeds"]) >= 3
    assert paper["seed"] not in config["seeds"]
    assert config["design"].items() <= paper.items()


@pytest.mark.parametrize(
    ("verdicts", "overall", "measured"),
    [
        ("yyn", "replicated", "holds in 2 of 3 seeds, fails in 1"),
        ("n?n", "not_replicated", "holds in 0 of 3 seeds, fails in 2"),
        ("y??", "inconclusive", "holds in 1 of 3 seeds, fails in 0"),
        ("yynn", "inconclusive", "holds in 2 of 4 seeds, fails in 2"),
    ],
)
def test_a_claim_needs_more_than_half_of_the_seeds(verdicts, overall, measured):
    words = {"y": "replicated", "n": "not_replicated", "?": "inconclusive"}
    claims = [Claim("c", "", "", words[letter], "") for letter in verdicts]
    [claim] = count_claims(claims_frame(claims))
    assert (claim.verdict, claim.measured) == (overall, measured)


def test_cells_count_agreement_and_direction():
    cells = pd.DataFrame(
        {"seed": [1, 2, 3, 4], "p_value": [0.01, 0.02, 0.5, None]}
        | {"mean_difference": [-0.1, 0.1, -0.02, 0.02]}
        | {"agreement": ["agrees", "reversed", "differs", ""], "published_p": 0.004}
        | {"table": 2, "method": "a", "versus": "b", "combination_size": 3, "train_size": 50}
    )
    counts = count_cells(cells).filter(like="seeds").iloc[0].tolist()
    assert counts == [4, 3, 1, 1, 1]


@pytest.mark.parametrize(
    ("design", "message"),
    [({"seed": 1}, "design.seed"), ({"n_function": 3}, "design.n_function: unknown key")],
)
def test_a_fault_in_the_design_names_its_key(design, message):
    with pytest.raises(InputError, match=message):
        resolve({"kind": "replication", "seeds": [1, 2], "design": design}, "")


def test_seeds_share_no_batch(design):
    def keys(seeds):
        config = resolve({"kind": "replication", "seeds": seeds, "design": design}, "")
        return {batch.key for batch in KINDS[config["kind"]].plan(config)}

    assert 2 * len(keys([1, 2]) & keys([2, 3])) == len(keys([1, 2]))
