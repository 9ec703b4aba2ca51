import json

import numpy as np
import pandas as pd
import pytest

from biaslearn.data.problem import (
    ProblemOptions,
    Schema,
    build_problem,
    labelled_like,
    read_problem,
    summarise,
)
from biaslearn.data.reading import ReadOptions, table_from_frame
from biaslearn.data.reading.limits import LIMITS
from biaslearn.errors import InputError

N = 120
RNG = np.random.default_rng(0)
X, Y = RNG.normal(size=(2, N))
SITE = np.resize(["a", "b", "c"], N)


def build(columns=None, **options):
    frame = pd.DataFrame({"site": SITE, "x": X, "y": Y} | (columns or {}))
    roles = {} if "targets" in options else {"task": "site", "target": "y"}
    return build_problem(table_from_frame(frame), ProblemOptions(**roles | options))


def cycle(*values):
    return [values[row % len(values)] for row in range(N)]


def saved(tmp_path, text):
    (path := tmp_path / "t.csv").write_text(text, encoding="utf-8")
    return path


def test_long_form_keeps_every_row_and_gives_each_task_its_labelled_ones(tmp_path):
    path = saved(tmp_path, "t,x,y\n7,1,1.5\n007,2,2.5\n?,3,3.5\n7,4,\n007,5,5.5\n8,6,?\n")
    problem = read_problem(path, ProblemOptions(task="T", target=" y"))
    assert problem.features.to_dict("list") == {"x": [1, 2, 3, 4, 5, 6]}
    assert [(t.name, t.rows.tolist(), t.targets.tolist()) for t in problem.tasks] == [
        ("007", [1, 4], [2.5, 5.5]),
        ("7", [0], [1.5]),
    ]
    assert problem.schema.tasks == ("007", "7")
    assert problem.warnings[:2] == [
        "1 row with no task left out; if '?' is a task, pass --not-missing",
        "tasks with no labelled row were left out: '8'",
    ]


def test_wide_form_mixes_kinds_and_missing_labels():
    columns = {"ill, now": cycle("Yes", "no", None, "no"), "grade": cycle("B", "A", "C", "C", "A")}
    problem = build(columns, targets=("y, GRADE", "ill, now"))
    amount, grade, ill = problem.tasks
    assert [task.kind for task in problem.tasks] == ["regression", "multiclass", "binary"]
    assert (problem.kind, list(problem.features)) == ("mixed", ["site", "x"])
    np.testing.assert_array_equal(amount.targets, Y)
    assert (grade.classes, grade.targets[:3].tolist()) == (("A", "B", "C"), [1, 0, 2])
    assert ill.classes == ("no", "Yes")
    assert (ill.rows[:3].tolist(), ill.targets[:3].tolist()) == ([0, 1, 3], [1, 0, 0])


@pytest.mark.parametrize(
    ("values", "options", "kind", "classes", "first"),
    [
        ((1, -1), {}, "binary", ("-1", "1"), 1),
        ((1.0, 0.0), {}, "binary", ("0", "1"), 1),
        (("ja", "nein"), {}, "binary", ("nein", "ja"), 1),
        (("fraud", "not fraud"), {}, "binary", ("not fraud", "fraud"), 1),
        (("bad", "good"), {}, "binary", ("bad", "good"), 0),
        (("bad", "good"), {"positive": "BAD"}, "binary", ("good", "bad"), 1),
        ((1, 2), {"positive": "1"}, "binary", ("2", "1"), 1),
        ((1, 0), {"kind": "regression"}, "regression", (), 1),
        ((2, 0, 1, 1), {}, "multiclass", ("0", "1", "2"), 2),
        ((2, 0, 1, 1), {"kind": "y=regression"}, "regression", (), 2),
        ((10, 0, 3, 5), {}, "regression", (), 10),
        ((10, 0, 3, 5), {"kind": "multiclass"}, "multiclass", ("0", "3", "5", "10"), 3),
    ],
)
def test_kinds_and_classes(values, options, kind, classes, first):
    problem = build({"y": cycle(*values)}, **options)
    task = problem.tasks[0]
    assert (task.kind, task.classes, task.targets[0]) == (kind, classes, first)
    guessed = len(values) > 2 and not options
    assert any("--kind" in warning for warning in problem.warnings) == guessed


def test_useless_columns_are_dropped_with_a_reason():
    columns = {
        "Unnamed: 0": range(N),
        "same": 1,
        "blank": None,
        "remark": [f"note {row}" for row in range(N)],
        "broken": ["oops", *range(1, N)],
        "ticked": cycle("x", None),
        "zip": cycle(10, 20),
    }
    problem = build(columns, drop="broken", categorical="zip")
    assert problem.schema.features == {
        "x": "numeric",
        "ticked": "categorical",
        "zip": "categorical",
    }
    assert problem.dropped == {
        "broken": "named in --drop",
        "Unnamed: 0": "has no name, and holds row numbers or remarks",
        "same": "is constant",
        "blank": "has no values",
        "remark": "looks like an id or free text",
    }
    assert "remark" in build(columns, drop="broken", categorical="remark").features


def test_the_time_is_a_feature_unless_dropped_and_the_group_is_none():
    columns = {"who": cycle("p", "q", " p", None), "day": cycle("1970-01-03", "2 Jan 1970", None)}
    problem = build(columns | {"site": cycle("a", "b")}, group="who", time="day")
    assert set(problem.features) == {"x", "day"}
    assert list(build(columns, group="who", time="day", drop="day").features) == ["x"]
    assert problem.groups[:8].tolist() == [0, 1, 0, 2, 0, 1, 0, 3]
    np.testing.assert_array_equal(problem.times[:3], [2, 1, np.nan])
    assert not any(np.isnan(problem.times[task.rows]).any() for task in problem.tasks)
    assert build({"when": cycle("week 10", "week 9")}, time="when").times[:2].tolist() == [1, 0]
    for labels, numbers in [
        (("week 10", "week 9"), [10, 9]),
        (("2023-Q4", "2024-Q2"), [2023.75, 2024.25]),
    ]:
        assert build({"when": cycle(*labels)}, time="when").features["when"][:2].tolist() == numbers


@pytest.mark.parametrize(
    ("columns", "options", "message"),
    [
        ({}, {"target": None}, "give either"),
        ({}, {"targets": "y", "task": "site"}, "give either"),
        ({}, {"target": "site"}, "cannot be both a target and --task"),
        ({}, {"group": "site"}, "cannot be both --task and --group"),
        ({}, {"drop": "nope"}, "has no column 'nope'"),
        ({}, {"drop": "x"}, "no column to predict from"),
        ({}, {"task": "x"}, "no two rows have the same value"),
        ({}, {"kind": "ranking"}, "must be regression"),
        ({}, {"kind": "x=binary"}, "'x' is not a target"),
        ({}, {"kind": "multiclass"}, "120 classes"),
        ({}, {"positive": "yes"}, "no binary target"),
        ({"y": 3}, {}, "same value in every row"),
        ({"y": None}, {}, "no values"),
        ({"y": cycle("2024-01-01", "2024-01-02")}, {}, "holds dates"),
        ({"y": cycle("a", "b", "c")}, {"kind": "binary"}, "is to be binary"),
        ({"y": [*Y[1:], "high"]}, {}, "row 120, column 'y': 'high' is not a number"),
        ({"x": [np.inf, *X[1:]]}, {}, "row 1, column 'x': 'inf' is infinite"),
        ({"month": cycle("Jan", "Feb")}, {"time": "month"}, "--time needs dates or numbers"),
        ({"who": "p"}, {"group": "who"}, "two groups"),
    ],
)
def test_a_problem_that_cannot_be_posed_is_refused(columns, options, message):
    with pytest.raises(InputError, match=message):
        build(columns, **options)


def test_too_many_tasks_are_refused(monkeypatch):
    monkeypatch.setitem(LIMITS, "tasks", 2)
    with pytest.raises(InputError, match="more than 2 tasks"):
        build()


@pytest.mark.parametrize(
    ("target", "copy"),
    [
        (Y, Y),
        (Y, -2 * Y + 0.05 * X),
        (Y, np.exp(5 * Y)),
        (Y, np.where(X > 1, np.nan, Y)),
        (Y, np.where(np.arange(N) < 5, 50 * X, Y)),
        (Y, Y + np.resize([0, 100, 200], N)),
        (Y > 0, Y),
        (Y > 0, np.where(Y > 0, "dead", "alive")),
        (Y > 0, np.where(Y > 0, X, np.nan)),
        (cycle("a", "b", "c", "d"), cycle(3, 1, 4, 2)),
    ],
)
def test_a_copy_of_the_target_is_warned_of_and_kept(target, copy):
    problem = build({"y": target, "z": copy})
    (warning,) = problem.warnings
    assert "'z' looks like a copy of the target 'y'" in warning
    assert "z" in problem.features


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        ({"n": RNG.permutation(N)}, "'n' looks like an id"),
        ({"patient_id": cycle(*range(40))}, "'patient_id' looks like an id, so its numbers"),
        ({"patient": cycle(*range(40))}, "--categorical 'patient'"),
        ({"z": np.where(X > 1, -200, Y[::-1])}, "--missing=-200"),
        ({"age": [999, *cycle(*range(20, 70))[1:]]}, "--missing=999"),
        ({"y": np.where(X > 1, -99, Y)}, "--missing=-99"),
        ({"y": ["yse", *cycle("yes", "no")[1:]]}, "fewer than 3 rows: 'yse'"),
        ({"site": "a"}, "only task"),
    ],
)
def test_other_warnings(columns, message):
    assert any(message in warning for warning in build(columns).warnings)


def test_ordinary_columns_raise_no_warning():
    rng = np.random.default_rng(1)
    columns = {
        "good": Y + 0.4 * rng.normal(size=N),
        "price": rng.integers(10**5, 10**7, N),
        "sign": cycle(-1, 0, 1, 1),
        "percent": cycle(*range(60, 100)),
        "acid": rng.integers(0, 9, N),
    }
    assert build(columns).warnings == []


def test_the_summary_does_not_depend_on_the_order_of_rows():
    frame = pd.DataFrame({"site": SITE, "x": X, "c": cycle("u", "v"), "y": Y})
    options = ProblemOptions("site", "y")
    first, second = (build_problem(table_from_frame(f), options) for f in (frame, frame[::-1]))
    assert summarise(first) == summarise(second)


@pytest.fixture
def schema(tmp_path):
    path = saved(
        tmp_path,
        "task;code;day;t;T;y\n007;A;31/01/2024;1,5;1;yes\n007;B;01/02/2024;-200;2;no\n"
        "North;C;02/02/2024;2,5;3;no\nNorth;1;03/02/2024;3,5;4;yes\n",
    )
    options = ProblemOptions("task", "y", reading=ReadOptions(missing=("-200",)))
    schema = read_problem(path, options).schema
    restored = Schema.from_json(json.loads(json.dumps(schema.to_json(), sort_keys=True)))
    assert restored == schema
    assert list(restored.features) == ["code", "day", "t", "T"]
    return restored


def test_new_data_is_read_as_training_was(schema, tmp_path):
    table = schema.read(saved(tmp_path, "extra;T;t;DAY;code;task\n?;-200;1.234;01/03/2024;1;NORTH"))
    code, day, small, large = schema.features_of(table).iloc[0]
    assert (code, day, small) == ("1", pd.Timestamp("2024-03-01"), 1234)
    assert np.isnan(large)
    assert schema.tasks_of(table).tolist() == [1]
    table = schema.read(saved(tmp_path, "T,t,day,code\n1,1.234,03/31/2024,\n"))
    assert schema.features_of(table).iloc[0, 1:3].tolist() == [pd.Timestamp("2024-03-31"), 1.234]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("task,code,day,T,y\n007,A,,1,no", "lacks 1 column that training had: 't'"),
        ("task,code,day,t,T,y\n007,A,,low,1,no", "line 2, column 't': 'low' is not a number"),
        ("task,code,day,t,T,y\n7,A,,1,1,no", "line 2, column 'task': the task '7' was not seen"),
        ("task,code,day,t,T,y\n007,A,,1,1,2", "'2' is not one of the classes"),
        ("task,code,day,t,T,y\n,A,,1,1,no", "has no labelled row"),
    ],
)
def test_new_data_that_does_not_fit_is_refused(schema, tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        labelled_like(schema, schema.read(saved(tmp_path, text)))


def test_test_data_has_the_tasks_and_classes_of_training(schema, tmp_path):
    table = schema.read(saved(tmp_path, "task,code,day,t,T,y\n,A,,1,1,no\nnorth,A,,1,1,TRUE"))
    empty, north = labelled_like(schema, table).tasks
    assert (empty.name, len(empty.rows)) == ("007", 0)
    assert (north.classes, north.rows.tolist(), north.targets.tolist()) == (("no", "yes"), [1], [1])
    with pytest.raises(InputError, match=r"line 2, .*the row has no task"):
        schema.tasks_of(table)
