import json
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from small_tables import LINEAR, LONG, collected, sites

from biaslearn.cli import main
from biaslearn.tabular.saving import SavedModel

QUICK = ("--synthetic-rows", 1000, "--epochs", 200, "--hidden", 12)


def run(*words):
    return main(list(map(str, words)))


def predicted(folder, data):
    assert run("predict", folder, data, "--out", data.with_name("predicted.csv")) == 0
    return pd.read_csv(data.with_name("predicted.csv"))


@pytest.fixture(scope="module")
def long_form(tmp_path_factory):
    folder = tmp_path_factory.mktemp("long")
    frame = sites(n_tasks=3, rows=40, related=False, n_features=3)
    return collected(frame, folder, *LONG, *LINEAR, "--folds", 2), folder / "data.csv"


def test_predict_takes_the_small_model_and_the_original_is_kept(long_form, tmp_path, capsys):
    out, data = long_form
    before = (out / "model.npz").read_bytes()
    new = sites(seed=1, n_tasks=3, n_features=3)
    new.to_csv(tmp_path / "new.csv", index=False)
    new.drop(columns=["site", "y"]).add(0.5).to_csv(tmp_path / "bare.csv", index=False)
    assert run("compress", out, "--data", data, "--unlabelled", tmp_path / "bare.csv", *QUICK) == 0
    assert (out / "model.npz").read_bytes() == before
    original, small = (predicted(f, tmp_path / "new.csv") for f in (out, out / "compressed"))
    assert (small["prediction"] - original["prediction"]).std() < 0.1 * original["prediction"].std()
    facts = json.loads((out / "compressed/compression.json").read_text())
    assert (facts["real_rows"], facts["checked_rows"]) == (162, 18)
    assert "never saw" in capsys.readouterr().out


def test_every_kind_of_target_in_a_wide_table(tmp_path):
    frame = sites(n_tasks=1, rows=120, n_features=3).drop(columns="site")
    frame["sign"] = np.where(frame["x0"] + frame["y"] > 0, "up", "down")
    frame["band"] = pd.cut(frame["x1"], [-9, -0.5, 0.5, 9], labels=["low", "mid", "top"])
    frame["colour"] = np.resize(["red", "blue", None], 120)
    out = collected(
        frame, tmp_path, "--targets", "y,sign,band", "--methods", "linear", "--folds", 2
    )
    assert run("compress", out, "--unlabelled", tmp_path / "data.csv", *QUICK) == 0
    original, small = (predicted(f, tmp_path / "data.csv") for f in (out, out / "compressed"))
    assert list(small.columns) == list(original.columns)
    shares = [name for name in small if name.startswith("probability")]
    assert (small[shares] - original[shares]).abs().mean().max() < 0.04


def test_refusals_lose_nothing(long_form, tmp_path, capsys):
    trained, data = long_form
    (out := tmp_path / "model").mkdir()
    shutil.copy(trained / "model.npz", out)
    (tmp_path / "model.npz").write_text("someone else's")
    pd.read_csv(data).head(3).to_csv(tmp_path / "few.csv", index=False)
    for options, message in [
        (("--data", data, "--out", out), "would be lost"),
        (("--data", data, "--out", tmp_path), "would be lost"),
        (("--data", data, "--out", data), "is a file"),
        (("--data", data, "--out", tmp_path / "new", "--hidden", 10**9), "at most 4,096"),
        ((), "name it with --data"),
        (("--unlabelled", tmp_path / "few.csv"), "10 rows or more"),
    ]:
        assert run("compress", out, *options) == 2
        assert message in capsys.readouterr().err
    assert (tmp_path / "model.npz").read_text() == "someone else's"


def test_a_stored_mimic_still_predicts_the_same():
    saved = SavedModel.load(Path(__file__).with_name("mimic_v1.npz"))
    found = saved.model.predict(np.ones((1, len(saved.encoder.names)), np.float32), 1)
    assert found[0] == pytest.approx([-0.56652], abs=1e-4)
