import json
import shutil
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from biaslearn import learn_structure
from biaslearn.algorithms.bayes_nets.discrete import discrete_tasks
from biaslearn.algorithms.bayes_nets.export import bif, plain_names, xmlbif
from biaslearn.algorithms.bayes_nets.layout import BOX_HEIGHT, box_width, lay_out
from biaslearn.algorithms.bayes_nets.network import fit
from biaslearn.algorithms.bayes_nets.output import earlier_networks
from biaslearn.algorithms.bayes_nets.pgmpy_models import from_pgmpy
from biaslearn.cli import main
from biaslearn.data.reading import table_from_frame
from biaslearn.errors import InputError

readwrite = pytest.importorskip("pgmpy.readwrite")

ODD = [
    *("a b", "a_b", "A_B", "x,y", "(1, 2]", "<5", ">5", "a|b", '"q"', "//", "/* c", "};", "größe"),
    *("年齢", "性別", "table1", "default", "stable-1", "variable", "probability", "$x$", "../up"),
    *("<b>&", "=1+1", "-1", "1e5", "table"),
]


def clinics(rows=200):
    """In every clinic b follows a; only in the third does d follow c."""
    rng, frames = np.random.default_rng(0), []
    for clinic in "one", "two", "three":
        a, c, noise = rng.integers(2, size=(3, rows))
        b = a ^ (rng.random(rows) < 0.1)
        d = c if clinic == "three" else noise
        frames.append(pd.DataFrame({"clinic": clinic, "a": a, "b": b, "c": c, "d": d}))
    return pd.concat(frames, ignore_index=True)


def coded(frame, **options):
    return discrete_tasks(table_from_frame(frame), "clinic", **options)


def test_shared_and_task_specific_arcs_are_found():
    learned = learn_structure(clinics(), "clinic", penalty=2, prior_size=1)
    assert set(learned.arcs.itertuples(index=False, name=None)) == {
        *((clinic, "a", "b", True) for clinic in ("one", "two", "three")),
        ("three", "c", "d", False),
    }
    assert learned.networks["three"].get_cpds("d").get_value(c="1", d="1") > 0.9


def test_held_out_rows_choose_a_penalty_that_removes_chance_arcs():
    # Alone, each task finds arcs in this noise, and no two find the same ones.
    noise = np.random.default_rng(0).integers(2, size=(200, 10))
    frame = pd.DataFrame(noise).add_prefix("x").assign(clinic=np.arange(200) % 4)
    learned = learn_structure(frame, "clinic", prior_size=10, arc_cost=0)
    fits = learned.held_out.set_index("penalty")["log_likelihood"]
    assert fits[learned.penalty] == pytest.approx(fits.max())
    assert fits.max() > fits[0]


@pytest.mark.parametrize("options", [{}, {"prior_size": 3, "table_prior_size": "auto"}])
def test_rare_independent_flags_get_no_arcs_beside_a_true_one(options):
    flags = pd.DataFrame(np.random.default_rng(0).random((600, 10)) < 0.04).add_prefix("flag")
    frame = clinics()[["clinic", "a", "b"]].join(flags)
    arcs = learn_structure(frame, "clinic", **options).arcs
    assert set(zip(arcs["parent"], arcs["child"], strict=True)) == {("a", "b")}
    assert len(learn_structure(frame, "clinic", prior_size=3, arc_cost=0).arcs) > 10


def test_the_tables_can_have_a_prior_of_their_own():
    tied, smooth, chosen = (
        learn_structure(clinics(), "clinic", penalty=2, prior_size=100, table_prior_size=size)
        for size in (None, 400, "auto")
    )
    assert tied.arcs.equals(smooth.arcs)
    assert tied.arcs.equals(chosen.arcs)
    assert (tied.table_prior_size, smooth.table_prior_size) == (None, 400)
    assert list(tied.held_out) == ["prior_size", "penalty", "log_likelihood"]
    assert chosen.table_prior_size == chosen.held_out["table_prior_size"][0] < 100
    assert chosen.held_out["log_likelihood"][0] > tied.held_out["log_likelihood"][0]
    ones = clinics().query("clinic == 'one'")["a"].sum()
    found = smooth.networks["one"].get_state_probability({"a": "1"})
    assert found == pytest.approx((ones + 200) / (200 + 400))


def test_the_order_of_rows_changes_nothing():
    frames = clinics(40), clinics(40).sample(frac=1, random_state=0)
    first, second = (learn_structure(frame, "clinic", prior_size=3) for frame in frames)
    assert first.held_out.equals(second.held_out)
    assert first.arcs.equals(second.arcs)


def test_a_level_absent_from_one_task_keeps_a_small_probability():
    frame = clinics()
    frame.loc[:20, "c"] = 2
    learned = learn_structure(frame.assign(constant="k"), "clinic", penalty=4, prior_size=3)
    assert 0 < learned.networks["two"].get_cpds("c").get_value(c="2") < 0.01
    assert "never show some levels" in learned.notes[-1]


def test_a_nearly_constant_column_is_pointed_out():
    assert "over 99% of rows" in coded(clinics().assign(rare=[1] + [0] * 599)).notes[-1]
    assert not coded(clinics()).notes


def test_continuous_columns_are_refused_or_cut():
    frame = clinics().assign(age=np.arange(600) / 2, mostly=np.minimum(np.arange(600), 20))
    with pytest.raises(InputError, match=r"age.*continuous.*--bins"):
        coded(frame)
    tasks = coded(frame, bins=3)
    assert tasks.levels["age"] == ["up to 99.5", "up to 199.5", "over 199.5"]
    assert tasks.levels["mostly"] == ["up to 19", "over 19"]
    assert [set(rows[:, 4]) for rows in tasks.rows.values()] == [{0}, {2}, {1}]
    assert len(coded(frame, drop=["age"], categorical=["mostly"]).levels["mostly"]) == 21


def test_one_number_spelt_two_ways_is_one_level():
    frame = clinics(5).assign(a=["10", "10.0", "-2"] * 5)
    assert coded(frame).levels["a"] == ["-2", "10"]


def test_missing_cells_are_refused_dropped_or_a_level():
    frame = clinics().assign(e=["missing", "x", None] * 200)
    with pytest.raises(InputError, match=r"200 of 600 rows.*--incomplete"):
        coded(frame)
    assert sum(map(len, coded(frame, incomplete="drop").rows.values())) == 400
    assert coded(frame, incomplete="level").levels["e"] == ["missing", "x", "missing_"]


@pytest.mark.parametrize(
    ("changes", "options", "message"),
    [
        ({"clinic": "one"}, {}, "two or more tasks"),
        ({"clinic": ["x", "y", None] * 200}, {}, "has no task"),
        ({"clinic": range(600)}, {}, "fewer than 5 rows"),
        ({"id": [f"p{n}" for n in range(600)]}, {}, "600 different values"),
        ({"e": np.nan}, {}, "is empty"),
        ({"a": [np.nan] * 200 + [1] * 400}, {"incomplete": "drop"}, "no complete row.*one"),
        ({}, {"drop": "a,b,c"}, "two columns"),
        ({}, {"drop": "z"}, "no column"),
        ({}, {"bins": 1}, "--bins"),
        ({}, {"penalty": float("nan")}, "--penalty"),
        ({}, {"arc_cost": -1}, "--arc-cost"),
        ({}, {"prior_size": 0}, "--prior-size"),
        ({}, {"table_prior_size": 0}, "--table-prior-size"),
        ({}, {"table_prior_size": "best"}, "--table-prior-size must be auto or"),
        ({}, {"max_parents": 0}, "--max-parents"),
    ],
)
def test_bad_input_is_named(changes, options, message):
    with pytest.raises(InputError, match=message):
        learn_structure(clinics().assign(**changes), "clinic", **options)


def test_a_missing_extra_says_what_to_install(monkeypatch, tmp_path, capsys):
    monkeypatch.setitem(sys.modules, "pgmpy", None)
    assert main(["structure", "any.csv", "--task", "t", "--out", str(tmp_path)]) == 2
    assert 'pip install ".[structure]"' in capsys.readouterr().err


def test_both_formats_open_in_pgmpy_with_odd_names_and_levels():
    levels = {name: [ODD[n - step] for step in range(1 + n % 3)] for n, name in enumerate(ODD)}
    counts = np.array([len(own) for own in levels.values()])
    arcs = np.eye(len(ODD), k=1, dtype=bool) | np.eye(len(ODD), k=4, dtype=bool)
    arcs[:, ::5] = False
    rows = np.random.default_rng(0).integers(counts, size=(50, len(ODD)))
    network = fit(arcs, rows, counts, 1.0)
    plain = plain_names(ODD)
    for reader, writer, names in (
        (readwrite.XMLBIFReader, xmlbif, ODD),
        (readwrite.BIFReader, bif, list(plain.values())),
    ):
        model = reader(string=writer(network, levels, "probability {variable}")).get_model()
        assert model.check_model()
        read, read_levels = from_pgmpy(model)
        order = [names.index(name) for name in read_levels]
        assert read.log_likelihood(rows[:, order]) == pytest.approx(network.log_likelihood(rows))
        assert writer is bif or read_levels == levels


@given(st.lists(st.text("aA_./é年 <", max_size=4) | st.sampled_from(ODD), unique=True))
def test_plain_names_are_distinct_and_stay_in_their_folder(names):
    plain = plain_names(names).values()
    assert len({name.lower() for name in plain}) == len(names)
    assert all(name.isascii() and "/" not in name and name[0] != "." for name in plain)


@pytest.mark.parametrize("graphviz", [True, False])
def test_boxes_do_not_overlap_even_where_the_tasks_arcs_form_a_cycle(graphviz, monkeypatch):
    if not graphviz:
        monkeypatch.setenv("PATH", "")
    elif not shutil.which("dot"):
        pytest.skip("Graphviz is not installed")
    else:
        monkeypatch.delattr("biaslearn.algorithms.bayes_nets.layout.by_networkx")
    names = [*ODD, "ends in \\"]
    arcs = {(0, 1): "", (1, 2): "a", (2, 0): "b c", (1, 0): "a", (0, 3): "", (0, 4): ""}
    boxes, routes = lay_out(names, arcs)
    halves = np.array([[box_width(name), BOX_HEIGHT] for name in names]) / 2
    overlap = (np.abs(boxes[:, None] - boxes) < halves[:, None] + halves).all(axis=2)
    assert (overlap == np.eye(len(names))).all()
    for (parent, child), route in zip(arcs, routes, strict=True):
        assert (np.abs(route.curve[0] - boxes[parent]) < halves[parent] + 0.05).all()
        assert (np.abs(route.tip - boxes[child]) < halves[child] + 0.05).all()


def test_the_command_writes_a_folder_and_replaces_only_its_own_files(tmp_path, capsys):
    from pgmpy.models import DiscreteBayesianNetwork

    data, out = tmp_path / "data.csv", tmp_path / "out"
    command = ["structure", str(data), "--task", "clinic", "--out", str(out), "--prior-size", "3"]
    frame = clinics().rename(columns={"a": "$\\a$ <b>"}).replace({"one": "../<i>", "two": "=1+1"})
    frame.to_csv(data, index=False)
    assert main([*command, "--penalty", "2", "--table-prior-size", "7"]) == 0
    assert "Arcs in all 3 tasks: 1. Arcs in only some: 1." in capsys.readouterr().out
    index = json.loads((out / "structure.json").read_text())
    assert (index["prior_size"], index["table_prior_size"]) == (3, 7)
    for stem in index["tasks"].values():
        model = DiscreteBayesianNetwork.load(str(out / "networks" / f"{stem}.bif"))
        assert model.has_edge(index["variables"]["$\\a$ <b>"]["bif_name"], "b")
    assert "$\\a$ &lt;b&gt;" in (out / "arcs.svg").read_text()
    assert (out / "arcs.dot").read_text().count(" -> ") == 2
    assert "'=1+1" in (out / "arcs.csv").read_text()

    (out / "networks" / "mine.bif").write_text("kept")
    clinics().query("clinic != 'three'").drop(columns="b").to_csv(data, index=False)
    assert main(command) == 0
    assert {path.stem for path in (out / "networks").iterdir()} == {"one", "two", "mine"}

    (out / "structure.json").write_text('{"format_version": 2}')
    assert main(command) == 2
    assert "newer" in capsys.readouterr().err
    (out / "structure.json").unlink()
    assert main(command) == 2
    assert "choose another folder" in capsys.readouterr().err


def test_a_folder_of_format_version_1_is_recognised(tmp_path):
    shutil.copy(Path(__file__).with_name("structure_v1.json"), tmp_path / "structure.json")
    (tmp_path / "networks").mkdir()
    for name in "St._Mary.bif", "other.bif":
        (tmp_path / "networks" / name).touch()
    assert earlier_networks(tmp_path) == [tmp_path / "networks" / "St._Mary.bif"]
