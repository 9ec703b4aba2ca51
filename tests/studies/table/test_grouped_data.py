"""Counts and large categories, from `compare` to the saved model and all that is made of it."""

import numpy as np
import pandas as pd
import pytest
from small_tables import LINEAR, LONG, collected, configure, reported

from biaslearn import load_model
from biaslearn.cli import main
from biaslearn.errors import InputError

FAST = (*LONG, "--folds", 2, "--repeats", 1)


@pytest.fixture(scope="module")
def claims():
    """Counts whose rate depends on a number, on the site's size, and on one of 70 products."""
    rng = np.random.default_rng(0)
    site, product = np.repeat(np.arange(10), 80), rng.integers(0, 70, 800)
    frame = pd.DataFrame({"site": site, "product": [f"p{one}" for one in product]})
    frame["x"], frame["size"], frame["years"] = rng.normal(size=800), site, rng.uniform(0.2, 4, 800)
    rate = np.exp(0.5 * frame["x"] + 0.15 * site + 0.8 * rng.normal(size=70)[product] - 0.5)
    return frame.assign(y=rng.poisson(rate * frame["years"])), rate * frame["years"]


@pytest.fixture(scope="module")
def compared(claims, tmp_path_factory):
    known, folder = claims[0].query("site < 9"), tmp_path_factory.mktemp("claims")
    return reported(known, folder, *FAST, *LINEAR, "--exposure", "Years")


def test_counts_are_judged_by_their_deviance_and_new_tasks_by_their_size(claims, compared):
    (frame, truth), (out, verdict) = claims, compared
    assert verdict["metric"] == "poisson_deviance"
    found = load_model(out).predict(frame, interval=0.9, new_tasks=True)
    assert found["prediction"].min() > 0 and found["prediction_low"].min() >= 0
    assert np.log(found["prediction"] / truth).std() < 0.3
    new = found["new_task"]
    assert found["prediction"][new].sum() == pytest.approx(truth[new].sum(), rel=0.15)


def test_an_adapted_task_keeps_the_exposure_and_later_rows_need_one(claims, compared):
    new = claims[0].query("site == 9")
    model = load_model(compared[0]).adapt(new[:10])
    once, twice = (model.predict(new.assign(years=years))["prediction"] for years in (1, 2))
    assert once.min() >= 0 and twice.mean() == pytest.approx(2 * once.mean(), rel=0.01)
    with pytest.raises(InputError, match="the exposure is negative"):
        model.predict(new.assign(years=-1))


def test_a_compressed_model_keeps_the_exposure_and_the_levels(claims, compared):
    out, known = compared[0], claims[0].query("site < 9")
    quick = ["--synthetic-rows", "1000", "--epochs", "150", "--hidden", "8"]
    assert main(["compress", str(out), "--data", str(out.parent / "data.csv"), *quick]) == 0
    whole, small = (
        load_model(one).predict(known)["prediction"] for one in (out, out / "compressed")
    )
    assert small.min() >= 0 and (small - whole).std() < 0.25 * whole.std()


def test_a_new_task_with_negative_labels_is_not_held_to_counts(claims, tmp_path):
    frame = claims[0][["site", "x", "y"]]
    model = load_model(collected(frame.query("site < 3"), tmp_path, *FAST, *LINEAR))
    new = frame.query("site == 3").assign(y=lambda rows: rows["y"] - 40)
    assert model.adapt(new).predict(new)["prediction"].mean() == pytest.approx(
        new["y"].mean(), abs=1
    )


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (("--exposure", "years", "--kind", "regression"), "is for counts, but --kind"),
        (("--exposure", "y"), "both --exposure and a target"),
        (("--metric", "poisson_deviance", "--kind", "regression"), "is for counts"),
    ],
)
def test_options_that_contradict_counts_are_refused(claims, tmp_path, options, message):
    with pytest.raises(InputError, match=message):
        configure(claims[0], tmp_path, *FAST, *options)
