from pathlib import Path

import pandas as pd
import pytest

from biaslearn.studies.paper.claims.cells import paper_cells
from biaslearn.studies.paper.published import BOLD, P_VALUES


@pytest.fixture
def as_published():
    """The paper's p-values, with family discovery the worst sharing method."""
    frame = pd.DataFrame(list(P_VALUES)).assign(p_value=list(P_VALUES.values()))
    worse = (frame["method"] == "family_discovery") & (frame["versus"] == "shared_layers")
    return frame.assign(mean_difference=worse.map({True: 0.1, False: -0.1}))


def test_the_numbers_are_those_printed():
    """printed/ holds Tables 1 and 2 of Ghosn and Bengio (2000), with one line for each cell."""
    folder = Path(__file__).parent / "printed"
    tables = pd.concat([pd.read_csv(folder / f"table{number}.csv") for number in (1, 2)])
    assert len(tables) == len(P_VALUES) == 36
    for row in tables.itertuples():
        first, sizes = row.versus == "separate", (row.combination_size, row.train_size)
        key = (row.method, row.versus, "less" if first else "two-sided", *sizes)
        assert P_VALUES[key] == row.p_value
        assert not first or (row.method in BOLD[sizes]) == row.bold


def test_our_bold_rule_gives_the_papers_bold_from_its_p_values(as_published):
    cells = paper_cells(as_published)
    assert cells["bold"].tolist() == cells["published_bold"].tolist()
    assert cells["bold"].sum() == 10
    assert set(cells["agreement"]) == {"agrees"}


def test_significance_for_the_other_method_is_no_agreement(as_published):
    cells = paper_cells(as_published.assign(mean_difference=-as_published["mean_difference"]))
    second = cells[cells["table"] == 2]
    assert (second["agreement"] == "reversed").tolist() == (second["p_value"] < 0.05).tolist()


def test_cells_that_differ_or_cannot_be_compared(as_published):
    as_published.loc[[0, 1, 3], "p_value"] = [0.05, float("nan"), 0.049]
    as_published.loc[2, "method"] = "mine"
    cells = paper_cells(as_published)[:4]
    assert cells["agreement"].tolist() == ["differs", "", "", "differs"]
    assert cells["bold"].tolist() == [False, False, True, True]
