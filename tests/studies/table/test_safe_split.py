"""By default, rows that would give each other away stay on one side of every split."""

import numpy as np
import pandas as pd
import pytest
from small_tables import LINEAR, LONG, configure, reported, sites

from biaslearn import load_model
from biaslearn.data.dependence.choice import choose_split
from biaslearn.data.problem import ProblemOptions, build_problem, training_table
from biaslearn.errors import InputError
from biaslearn.studies.table.report import summary
from biaslearn.studies.table.source import source_of

FAST = (*LONG, *LINEAR, "--folds", 3, "--repeats", 1)


def visits(seed=0, patients=100):
    """Each patient is at three sites, and has a level that no feature tells."""
    rng = np.random.default_rng(seed)
    traits = pd.DataFrame(rng.normal([50, 170, 78], [15, 9, 12], (patients, 3)).round())
    who = np.repeat(np.arange(patients), 3)
    frame = traits.set_axis(["age", "height", "weight"], axis="columns").iloc[who]
    site = np.concatenate([rng.choice(list("abcdef"), 3, replace=False) for _ in range(patients)])
    y = rng.normal(0, 15, patients)[who] + rng.normal(0, 4, len(who))
    frame = frame.assign(pulse=rng.normal(size=len(who)), site=site, y=y)
    return frame.reset_index(drop=True), who


def panel(drift, seed=0):
    rng = np.random.default_rng(seed)
    dates = np.tile(pd.date_range("2020-01-06", periods=60, freq="7D"), 4)
    y = drift * np.tile(rng.normal(size=60).cumsum(), 4) + rng.normal(size=240)
    site, x = np.repeat(list("abcd"), 60), rng.normal(size=240)
    return pd.DataFrame({"site": site, "date": dates, "x": x, "y": y})


def source(frame, folder, *options):
    return source_of(configure(frame, folder, *FAST, *options))


def divided(found, units):
    """How many outer and inner splits put rows of one unit on both sides."""
    count = 0
    for index, split in enumerate(found.splits):
        count += np.isin(units[split.test], units[split.train]).any()
        folds = pd.Series(found.protocol.inner_folds(split.train, 3, index))
        count += (folds.groupby(units[split.train]).nunique() > 1).any()
    return count


MARKS = {
    "a name": lambda frame, who: frame.assign(patient=[f"P{i}" for i in who]),
    "a number": lambda frame, who: frame.assign(patient_id=1000 + who),
    "an unknown word": lambda frame, who: frame.assign(potilas=[f"P{i}" for i in who]),
    "a name alone": lambda frame, who: frame[["site", "pulse", "y"]].assign(subject=who),
    "a number under an unknown word": lambda frame, who: frame[["site", "pulse", "y"]].assign(
        ref=500 + who
    ),
    "equal features": lambda frame, who: frame,
    "one measurement": lambda frame, who: frame[["site", "pulse", "y"]].assign(
        baseline=np.random.default_rng(1).normal(size=100)[who]
    ),
    "close features": lambda frame, who: frame[["site", "pulse", "y"]].join(
        pd.DataFrame(
            np.random.default_rng(1).normal(size=(100, 6))[who]
            + np.random.default_rng(2).normal(0, 0.05, (300, 6))
        ).add_prefix("x")
    ),
}


@pytest.mark.parametrize("mark", MARKS)
def test_a_subjects_rows_stay_together(tmp_path, mark):
    frame, who = visits()
    assert divided(source(MARKS[mark](frame, who), tmp_path), who) == 0


def test_a_random_split_can_be_asked_for(tmp_path):
    frame, who = visits()
    assert divided(source(frame, tmp_path, "--split", "random"), who) > 0


@pytest.mark.parametrize("renumbered", [False, True])
def test_copies_stay_together(tmp_path, renumbered):
    frame = pd.concat([sites(), sites()[::3]])
    original = frame.index.to_numpy()
    if renumbered:
        frame = frame.assign(record=np.arange(len(frame)))
    assert divided(source(frame, tmp_path), original) == 0


@pytest.mark.parametrize("seed", range(5))
def test_an_ordinary_table_is_split_at_random(tmp_path, seed):
    rng = np.random.default_rng(seed)
    flags = pd.DataFrame(rng.integers(2, size=(400, 4)), columns=[*"abc", "y"])
    ages = sites(seed, rows=50).round(1).assign(age=rng.integers(20, 90, 400))
    tables = [flags.assign(site=rng.integers(4, size=400)), panel(0, seed)]
    tables.append(ages.assign(y=ages["y"] + np.sin(ages["age"] / 8)))
    for index, frame in enumerate(tables):
        found = source(frame, tmp_path / str(index))
        assert found.problem().groups is found.problem().times is None
        assert not [one for one in found.messages()[1] if "codes" in one]


def test_public_tables_are_split_as_their_sources_advise(shared_data):
    index = pd.read_csv(shared_data / "suite/index.csv", index_col="name", keep_default_na=False)
    expected = dict.fromkeys(["radon", "exam", "chile", "sleepstudy", "wq", "sarcos", "sf2"], ())
    for name, columns in (expected | {"guimmun": ("mom",), "cracker": ()}).items():
        entry = index.loc[name]
        options = ProblemOptions(targets=tuple(entry.targets.split("|")))
        if entry.task:
            options = ProblemOptions(task=entry.task, target=entry.targets)
        table = training_table(shared_data / "suite" / entry.file, options)
        assert choose_split(table, build_problem(table, options)).columns == columns, name


def test_a_target_that_drifts_is_tested_on_later_rows(tmp_path):
    out, verdict = reported(frame := panel(drift=1), tmp_path, *FAST)
    assert verdict["split"] == "time"
    assert "This is about the future" in " ".join(summary(out).split()[:40])
    found = source(frame, tmp_path)
    for split in found.splits[:-1]:
        assert frame["date"][split.train].max() < frame["date"][split.test].min()
    assert load_model(out).predict(frame)["prediction"].notna().all()


def test_a_slope_that_drifts_is_tested_on_later_rows(tmp_path):
    frame = panel(drift=0)
    frame["y"] += frame["x"] * np.tile(np.linspace(-2, 2, 60), 4)
    assert source(frame, tmp_path).scheme == "rolling_origin"


def test_two_possible_questions_stop_with_the_option_for_each(tmp_path):
    frame = panel(drift=1)
    patient = np.random.default_rng(0).integers(40, size=len(frame))
    with pytest.raises(InputError, match=r"(?s)--time 'date'.*--group 'patient'.*--split random"):
        source(frame.assign(patient=[f"P{i}" for i in patient]), tmp_path)


def test_training_rows_leave_the_test_file(tmp_path):
    frame, test = sites(), tmp_path / "test.csv"
    pd.concat([frame[:30], sites(seed=1)]).to_csv(test, index=False)
    found = source(frame, tmp_path, "--test", test)
    assert found.test_rows(found.final)[1].tolist() == list(range(30, 190))
    assert "leaves out 30 rows" in found.messages()[1][-1]
    frame[::2].to_csv(test, index=False)
    with pytest.raises(InputError, match="80 of its 80 labelled rows are training rows too"):
        source(frame, tmp_path, "--test", test)


@pytest.mark.parametrize(("name", "type_"), [("district_id", "categorical"), ("lea", "numeric")])
def test_numbers_that_are_codes_are_not_amounts_in_silence(tmp_path, name, type_):
    rng, frame = np.random.default_rng(0), sites(rows=100)
    code = rng.integers(20, size=len(frame))
    frame = frame.assign(**{name: 100 + code}, y=frame["y"] + rng.normal(0, 2, 20)[code])
    found = source(frame, tmp_path)
    assert found.problem().schema.features[name] == type_
    assert [one for one in found.messages()[1] if name in one]


def test_the_answer_says_when_the_model_holds_rows(tmp_path):
    assert "model_holds" not in reported(sites(), tmp_path / "linear", *FAST)[1]
    options = (*LONG, "--methods", "separate_neighbours", "--folds", 2, "--repeats", 1)
    out, _ = reported(sites(n_tasks=2, rows=40, n_features=2), tmp_path / "near", *options)
    assert "model.npz holds your training rows and their labels" in " ".join(summary(out).split())
