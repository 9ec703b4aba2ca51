"""Figures in one style, drawn without pyplot and so without a display or global state."""

import io
import unicodedata
import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.text import Text
from matplotlib.ticker import LogFormatter, NullFormatter, StrMethodFormatter

from biaslearn.files import replacing
from biaslearn.report.escape import printable

# Okabe and Ito's colours. Markers differ as well, so that colour is never the only cue.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000")
MARKERS = ("o", "s", "^", "D", "v", "P", "X", "*")
GREY = "#666666"

_MAX_PIXELS = 6000
_RENDERING: Any = {"svg.fonttype": "none", "svg.hashsalt": "biaslearn", "text.parse_math": False}


def style(index: int) -> dict[str, Any]:
    """The colour and marker of a series, as keywords for `plot` or `errorbar`."""
    return {"color": COLOURS[index % len(COLOURS)], "marker": MARKERS[index % len(MARKERS)]}


def new_figure(
    rows: int = 1, columns: int = 1, *, width: float = 5.2, height: float = 3.6, **options: Any
) -> tuple[Figure, Any]:
    """Like `pyplot.subplots`, with sizes in inches. Two of the default width fit side by side."""
    figure = Figure(figsize=(width, height), layout="constrained")
    axes = figure.subplots(rows, columns, **options)
    for panel in np.ravel(axes):
        panel.set_prop_cycle(color=COLOURS)
        panel.spines[["top", "right"]].set_visible(False)
        panel.grid(color="#e6e6e6", linewidth=0.7)
        panel.set_axisbelow(True)
    return figure, axes


def add_legend(axes: Axes, labels: Sequence[str]) -> None:
    """Name the series that `errorbar` drew, in as many columns as fit under the figure."""
    if names := [shortened(str(label), 36) for label in labels]:
        handles: list[Any] = axes.containers
        columns = int(
            axes.figure.bbox.width / axes.figure.dpi / (0.6 + 0.066 * max(map(len, names)))
        )
        options: Any = {"ncols": max(columns, 1), "frameon": False, "fontsize": 9}
        axes.figure.legend(handles, names, loc="outside lower center", **options)


def shortened(name: str, limit: int = 28) -> str:
    """A long name loses its middle, since related names often differ only at the end."""
    if 2 * sum(unicodedata.east_asian_width(char) == "W" for char in name) > min(len(name), limit):
        limit //= 2  # Such characters are twice as wide.
    return name if len(name) <= limit else f"{name[: limit // 2]}…{name[1 - limit // 2 :]}"


def write_figure(path: Path, figure: Figure) -> None:
    """Write SVG or PNG, as the path's suffix says."""
    with replacing(path) as scratch:
        scratch.write_bytes(rendered(figure, path.suffix[1:]))


def rendered(figure: Figure, file_format: str = "svg") -> bytes:
    """Render with every label taken literally: `$` does not start mathematics."""
    for panel in figure.axes:
        for axis in (panel.xaxis, panel.yaxis):
            # The default labels of a log axis are themselves written as mathematics.
            if isinstance(axis.get_major_formatter(), LogFormatter):
                axis.set_major_formatter(StrMethodFormatter("{x:g}"))
            if isinstance(axis.get_minor_formatter(), LogFormatter):
                low, high = sorted(axis.get_view_interval())
                narrow = 0 < high < 10 * low
                axis.set_minor_formatter(StrMethodFormatter("{x:g}") if narrow else NullFormatter())
    stream = io.BytesIO()
    with matplotlib.rc_context(_RENDERING), warnings.catch_warnings():
        # The browser draws the text, with fonts that matplotlib may not have.
        warnings.filterwarnings("ignore", message="(?s)Glyph .* missing from font")
        for label in figure.findobj(Text):
            label.set_parse_math(False)
        dpi = min(150, _MAX_PIXELS / figure.get_size_inches().max())
        metadata = dict.fromkeys(["Date", "Creator", "Format", "Type"])
        figure.savefig(stream, format=file_format, dpi=dpi, metadata=metadata)
    content = stream.getvalue()
    return printable(content.decode()).encode() if file_format == "svg" else content
