import numpy as np
import pandas as pd
import pytest

from biaslearn.report.figures import write_figure
from biaslearn.report.intervals import interval_plot, positions

ROWS = pd.DataFrame(
    [("z", "one", 1.0, 0.5, 3.0), ("z", "two", 2.0, np.nan, np.nan), ("a", "one", -1.0, -2.0, 0.0)],
    columns=["category", "series", "mean", "low", "high"],
)


def test_only_rows_that_share_a_category_are_set_apart():
    assert positions(ROWS).tolist() == pytest.approx([-0.1, 0.1, 1])


@pytest.mark.parametrize("vertical", [False, True])
def test_bars_span_the_intervals_and_a_dot_needs_none(vertical):
    figure = interval_plot(ROWS, "gain", vertical=vertical)
    [axes], values = figure.axes, int(vertical)
    one, two = axes.containers
    assert [bar[:, values].tolist() for bar in one[2][0].get_segments()] == [[0.5, 3], [-2, 0]]
    assert two[0].get_xydata()[:, values].tolist() == [2]
    ticks = axes.get_xticklabels() if vertical else axes.get_yticklabels()
    assert [tick.get_text() for tick in ticks] == ["z", "a"]
    assert [text.get_text() for text in figure.legends[0].texts] == ["one", "two"]


def test_a_figure_is_written_in_the_format_of_its_suffix(tmp_path):
    figure = interval_plot(ROWS, "$\\gain$")
    for name in "a.svg", "a.png":
        write_figure(tmp_path / name, figure)
    assert "$\\gain$" in (tmp_path / "a.svg").read_text()
    assert (tmp_path / "a.png").read_bytes().startswith(b"\x89PNG")
