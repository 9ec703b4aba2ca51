import json

import numpy as np
import pandas as pd
import pytest
import yaml
from scipy.stats import wilcoxon
from small_tables import LINEAR, LONG, collected, sites

from biaslearn import load_model
from biaslearn.cli import main
from biaslearn.errors import InputError
from biaslearn.stats.ranks import cliques, mean_ranks, wilcoxon_tests
from biaslearn.studies.kinds import resolve, run_in_process
from biaslearn.studies.table import train

COMMON = {"kind": "suite", "quick": True, "folds": 5, "repeats": 1, "task": "site", "target": "y"}
COMMON["methods"] = ["linear", "pooled_linear"]
ALIKE = sites(n_tasks=16, rows=10)
PLUGIN = "from sklearn.linear_model import Ridge\nESTIMATORS = {'mine': Ridge()}\n"


def study_in(folder, *others):
    (folder / "data").mkdir()
    ALIKE.to_csv(folder / "data/alike.csv", index=False)
    sites(related=False).to_csv(folder / "data/apart.csv", index=False)
    tables = [{"name": name, "data": f"data/{name}.csv"} for name in ("alike", "apart")]
    tables[1]["metric"] = "r2"
    return COMMON | {"tables": [*tables, *others]}


def test_a_suite_names_the_table_that_fails_and_ranks_the_others(tmp_path, capsys, monkeypatch):
    study = study_in(tmp_path, {"name": "NA", "data": "data/alike.csv", "target": "z"})
    (file := tmp_path / "mine.yaml").write_text(yaml.safe_dump(study))
    (plugin := tmp_path / "plugin.py").write_text(PLUGIN)
    monkeypatch.setenv("BIASLEARN_PLUGINS", str(plugin))
    out = tmp_path / "out"
    assert main(["run", str(file), "--out", str(out), "--cores", "2"]) == 0
    assert "The table NA failed: data/alike.csv" in capsys.readouterr().out

    suite = pd.read_csv(out / "suite.csv", index_col="table", keep_default_na=False)
    assert suite["verdict"].to_dict() == {"alike": "helps", "apart": "harms", "NA": "failed"}
    ranks = pd.read_csv(out / "ranks.csv", index_col="method")
    assert set(ranks.index) == {"mean", "linear", "pooled_linear", "mine", "pooled_mine"}
    assert ranks["mean_rank"].sum() == 15
    assert ranks["mean_rank"]["linear"] < ranks["mean_rank"]["mean"]
    assert len(pd.read_csv(out / "comparisons.csv")) == 10
    assert str(tmp_path) not in (out / "provenance.json").read_text()

    alone = collected(ALIKE, tmp_path / "one", *LONG, *LINEAR, "--folds", 5, "--repeats", 1)
    assert (out / "tables/alike/scores.csv").read_bytes() == (alone / "scores.csv").read_bytes()
    assert json.loads((out / "tables/alike/verdict.json").read_text())["verdict"] == "helps"
    assert len(load_model(out / "tables/apart").predict(sites())) == 160
    for folder, name in (out, "ranks.csv"), (out / "tables/alike", "ways.csv"):
        assert main(["tables", str(folder), "--out", str(tmp_path / name)]) == 0
        assert (tmp_path / name / name).read_bytes() == (folder / name).read_bytes()


def test_an_error_in_training_fails_only_its_table(tmp_path, monkeypatch):
    def fail_on_r2(source, work):
        if work.metric == "r2":
            raise ValueError("no luck")
        return usual(source, work)

    usual = train.train_method
    monkeypatch.setattr(train, "train_method", fail_on_r2)
    run_in_process(study_in(tmp_path) | {"study_dir": str(tmp_path)}, out := tmp_path / "out")
    assert pd.read_csv(out / "suite.csv")["error"].fillna("").tolist() == [
        "",
        "ValueError: no luck",
    ]
    assert [path.name for path in (out / "tables").iterdir()] == ["alike"]


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ({"name": "Alike", "data": "x"}, r"tables\[2\].name: two tables"),
        ({"name": "../up", "data": "x"}, r"tables\[2\].name"),
        ({"name": "c", "data": "x", "targts": ["a"]}, "targts"),
        ({"name": "c", "data": "x", "folds": 1}, r"tables\[2\] \(c\): --folds"),
        ({"name": "c", "data": "x", "methods": ["none"]}, "no method is named"),
    ],
)
def test_a_fault_in_the_study_file_is_refused(tmp_path, table, message):
    with pytest.raises(InputError, match=message):
        resolve(study_in(tmp_path, table), "")


def test_ranks_and_tests_do_not_depend_on_each_tables_units():
    rng = np.random.default_rng(0)
    losses = pd.DataFrame(rng.uniform(1, 1.1, (12, 3)) * [1, 1, 2], columns=["a", "b", "c"])
    scaled = losses.mul(10.0 ** np.arange(12), axis="index")
    assert mean_ranks(scaled).iloc[-1].tolist() == ["c", 3, 12]
    tests = wilcoxon_tests(scaled)
    close = wilcoxon((losses.a - losses.b) / (losses.a + losses.b)).pvalue
    np.testing.assert_allclose(tests["p_value"], [close, 2**-11, 2**-11])
    np.testing.assert_allclose(tests["p_holm"], [close, 3 * 2**-11, 3 * 2**-11])
    assert cliques(mean_ranks(scaled)["method"].tolist(), tests) == [(0, 1)]
