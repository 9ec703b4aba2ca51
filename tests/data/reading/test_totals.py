"""A row is left out as a total only where its arithmetic makes that certain."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from biaslearn.errors import InputError

FILES = Path(__file__).parents[1] / "faults"
WITH_FOOTER = (FILES / "total_and_average.csv").read_text()
BODY = WITH_FOOTER[: WITH_FOOTER.index("Total")]


@pytest.mark.parametrize("words", [("Total", "Average"), ("Yhteensä", "Moyenne"), ("", "Mean")])
def test_closing_totals_are_known_by_their_arithmetic(read, words):
    text = WITH_FOOTER.replace("Total", words[0]).replace("Average", words[1])
    table = read(text)
    assert len(table) == 60
    assert table.notes == ["skipped 2 total rows, from line 62 (see --keep-totals)"]
    assert len(read(text, keep_totals=True)) == 62


@pytest.mark.parametrize("word", ["Total", "Итого"])
def test_subtotals_are_left_out(read, word):
    table = read((FILES / "subtotals.csv").read_text().replace("Total", word))
    assert table.labels("site").tolist() == ["a"] * 6 + ["b"] * 6


def test_a_footer_of_statistics_is_left_out(read):
    numbers = pd.read_csv(FILES / "total_and_average.csv", index_col=0)[:60]
    footer = numbers.agg(["mean", "std", "min", "max"]).set_axis(["Mean", "SD", "Min", "Max"])
    assert len(read(BODY + footer.round(2).to_csv(header=False))) == 60


@pytest.mark.parametrize("row", ["Total,-0.2,9,600,300", "typical,-0.0025,0.1642,10.3455,5.3367"])
def test_a_row_that_only_may_be_a_total_is_refused(read, row):
    with pytest.raises(InputError, match=r"line 62, column 'name'.*--last-line 61.*--keep-totals"):
        read(BODY + row)
    assert len(read(BODY + row, last_line=61)) == 60
    assert len(read(BODY + row, keep_totals=True)) == 61


def test_a_firm_called_total_is_data(read):
    assert len(read("firm,x\nShell,3.5\nBP,1.2\nEni,4.8\nTotal,2.2\n")) == 4


@pytest.mark.parametrize("label", ["Total hip replacement", "Total", "Average", "SD"])
def test_a_label_that_recurs_is_data(read, label):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.integers(0, 4, (500, 3))).add_prefix("x")
    frame.insert(0, "kind", rng.choice([label, "other", "third"], 500))
    frame.insert(0, "site", rng.choice(list("abc"), 500))
    assert len(read(frame.to_csv(index=False))) == 500


def test_a_subjects_repeated_values_are_not_their_own_mean(read):
    features = np.repeat(np.random.default_rng(0).normal(50, 9, (100, 4)), 3, axis=0)
    frame = pd.DataFrame(features).add_prefix("x")
    frame.insert(0, "visit", ["first", "second", "third"] * 100)
    frame.insert(0, "who", np.repeat([f"p{i}" for i in range(100)], 3))
    assert len(read(frame.to_csv(index=False))) == 300


def test_ordinary_rows_are_not_taken_for_totals(read):
    rng = np.random.default_rng(0)
    for trial in range(20):
        rows, width = rng.integers(4, 200), rng.integers(1, 4)
        values = [rng.poisson(3, (rows, width)), rng.normal(size=(rows, width)).round(1)][trial % 2]
        frame = pd.DataFrame(values * rng.choice([1, 500])).add_prefix("x")
        frame.insert(0, "site", np.sort(rng.integers(0, rows // 3, rows)))
        assert len(read(frame.to_csv(index=False))) == rows


def test_a_usual_price_that_equals_the_mean_of_its_neighbours_is_data(read):
    """Single precision gives prices many digits, which are no evidence of a total."""
    rng = np.random.default_rng(0)
    flags = pd.DataFrame(rng.integers(2, size=(3000, 3))).add_prefix("flag")
    prices = pd.DataFrame(rng.choice([88.999999, 93.000001, 97.000003], (3000, 4)))
    assert len(read(flags.join(prices.add_prefix("price")).to_csv(index=False))) == 3000
