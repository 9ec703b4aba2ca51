"""The saved model is chosen on every split's validation; a fold's model on its own alone."""

import numpy as np
import pytest
from small_tables import LONG, Memory, collected, configure, sites

from biaslearn.selection import choose
from biaslearn.studies.kinds import KINDS
from biaslearn.studies.table.evidence import Evidence
from biaslearn.tabular.blending import mean_weights


def test_a_blends_weights_are_averaged_and_a_member_that_seldom_counts_is_dropped():
    found = mean_weights([{"b": 1}, {"b": 0.9, "c": 0.1}, {"a": 1}])
    assert list(found) == ["b", "a"]
    assert found["b"] == pytest.approx(1.9 / 2.9)


def test_one_lucky_validation_does_not_decide_the_saved_model(tmp_path):
    options, overruled = [*LONG, "--methods", "linear,pooled_linear"], 0
    for seed in range(6):
        frame = sites(rows=12).assign(y=lambda f: np.random.default_rng(0).normal(size=len(f)))
        config = configure(frame, tmp_path / f"plan{seed}", *options, "--seed", str(seed))
        scores = {}
        for batch in KINDS["table"].plan(config):
            if batch.settings.get("method") in ("mean", "linear", "pooled_linear"):
                score = Memory(config).load(batch)["score"]
                scores.setdefault(batch.settings["method"], {})[batch.settings["split"]] = score
        names = list(scores)
        table = np.array([[one[split] for split in sorted(one)] for one in scores.values()])
        *by_split, overall = (
            names[choose([tuple(row) for row in found])]
            for found in (*table.swapaxes(0, 1), table.mean(axis=1))
        )
        folder = collected(frame, tmp_path / str(seed), *options, "--seed", str(seed))
        about = Evidence.load(folder).about
        assert [one["recommended"] for one in about["choices"]] == by_split[:-1]
        assert about["final_choices"]["recommended"] == overall
        overruled += overall != by_split[-1]
    assert overruled
