"""An option is declared once, so the command, Python and a study file agree on it."""

import argparse

import numpy as np
import pytest

from biaslearn import InputError, compare_table
from biaslearn.cli import compare, main
from biaslearn.data.options import ProblemOptions, ReadOptions
from biaslearn.schemas import checked
from biaslearn.studies.table.options import CompareOptions

LONG = {"task": "site", "target": "y"}


@pytest.mark.parametrize("option", CompareOptions.all_options(), ids=lambda option: option.name)
def test_each_option_means_the_same_in_all_three(option):
    value = {"delimiter": "tab", "last_year": 2000, "split": "random"}.get(option.name)
    value = value or option.limits.get("enum", [option.type(3)])[0]
    keywords = ({} if option.name == "targets" else LONG) | {option.name: value}
    flags = [f"--{name.replace('_', '-')}={one}" for name, one in keywords.items()]
    parser = argparse.ArgumentParser()
    compare.add_arguments(parser)
    args = parser.parse_args(["t.csv", "--out=o", *(one.removesuffix("=True") for one in flags)])

    in_python = CompareOptions.from_keywords(keywords)
    assert in_python != CompareOptions.from_keywords(LONG)
    assert CompareOptions.from_keywords(vars(args)) == in_python
    in_a_file = checked(in_python.to_json() | {"data": "t.csv"}, CompareOptions.schema())
    assert CompareOptions.from_json(in_a_file) == in_python


@pytest.mark.parametrize(
    "command",
    [
        "compare t.csv --out o --target y --task A --task B",
        "compare t.csv --task t --target y --out A --out B",
        "predict o t.csv --out p.csv --sheet A --sheet=B",
    ],
)
def test_an_option_that_is_given_twice_is_refused(command, capsys):
    with pytest.raises(SystemExit, match="2"):
        main(command.split())
    assert "is given twice, as A and as B" in capsys.readouterr().err


def test_pythons_values_are_taken_as_the_commands_text_is():
    given = ReadOptions(delimiter="tab", sheet=2, missing=-200, header_line=np.int64(3))
    assert given == ReadOptions(delimiter="\t", sheet="2", missing=("-200",), header_line=3)
    for bad in ({"header_line": "3"}, {"keep_case": "no"}, {"last_year": 5}, {"decimal": ";"}):
        with pytest.raises(InputError, match=next(iter(bad)).replace("_", ".")):
            ReadOptions(**bad)


def test_a_later_option_is_stored_only_when_it_is_used():
    assert "weight" not in ProblemOptions(**LONG).to_json()
    assert "last_year" not in ProblemOptions(**LONG).to_json()["reading"]
    assert ProblemOptions(**LONG, weight="w").to_json()["weight"] == "w"


@pytest.mark.parametrize("where", [{"profile": "slurm"}, {"snakemake": "--executor=slurm"}])
def test_jobs_on_other_machines_need_a_folder_that_they_can_see(where):
    with pytest.raises(InputError, match="out: jobs on other machines"):
        compare_table("t.csv", **LONG, **where)
