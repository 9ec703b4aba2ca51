"""One HTML page that needs no network, and has the same bytes for the same content."""

import base64
import html
import itertools
import re
from collections.abc import Iterable, Mapping, Sequence
from importlib import resources
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

import jinja2
import pandas as pd

from biaslearn.files import write_text
from biaslearn.report.escape import printable
from biaslearn.report.latex import write_fragments
from biaslearn.report.tables import ReportTable

if TYPE_CHECKING:
    from matplotlib.figure import Figure

Tone = Literal["neutral", "good", "bad", "warning"]

_PIXELS_PER_INCH = 96


class Page:
    """A page built from top to bottom. Every string is plain text; there is no way to add HTML."""

    def __init__(self, title: str, subtitle: str = "") -> None:
        self._title = title
        self._subtitle = subtitle
        self._blocks: list[dict[str, Any]] = []
        self._footer: dict[str, Any] = {}
        self._named_tables: list[tuple[str, ReportTable]] = []
        self._other_tables: list[tuple[str, ReportTable]] = []

    def section(self, title: str) -> None:
        self._add("section", text=title)

    def folded_section(self, title: str) -> None:
        """A section that shows only its title until it is opened. It lasts until the next one."""
        self._add("folded_section", text=title)

    def subsection(self, title: str) -> None:
        self._add("subsection", text=title)

    def paragraph(self, text: str) -> None:
        self._add("paragraph", text=text)

    def callout(self, text: str, tone: Tone = "neutral") -> None:
        """A boxed paragraph, for a verdict or a warning."""
        self._add("callout", text=text, tone=tone)

    def bullets(self, lines: Iterable[str]) -> None:
        self._add("bullets", lines=list(lines))

    def code(self, text: str) -> None:
        self._add("code", text=text)

    def table(
        self,
        table: ReportTable | pd.DataFrame,
        *,
        name: str = "",
        folded: str = "",
        tones: Mapping[str, Tone] | None = None,
    ) -> None:
        """Add a table, hidden under the line `folded` if that is given.

        `name` is the stem of its LaTeX file; by default that follows the nearest heading. `tones`
        tints the cells that hold exactly the given texts.
        """
        shown = table if isinstance(table, ReportTable) else ReportTable(table)
        if name:
            self.export(name, shown)
        else:
            self._other_tables.append((folded or self._last_heading(), shown))
        self._add(
            "table",
            caption=shown.caption,
            header=shown.header(),
            body=shown.body(),
            numeric=shown.numeric(),
            folded=folded,
            tones=tones or {},
        )

    def export(self, name: str, table: ReportTable) -> None:
        """Add a table to the LaTeX files alone."""
        self._named_tables.append((name, table))

    def figure(
        self,
        figure: "Figure | Sequence[Figure]",
        alt: str | Sequence[str],
        caption: str = "",
        *,
        names: Sequence[str] = (),
        aside: bool = False,
    ) -> None:
        """Add a figure, or several that sit side by side and stack on a narrow screen.

        `alt` says what is drawn, for all of the figures or for each. `names` are stems for the
        files of a study that also writes its figures out. With `aside`, the text that follows
        runs beside the figure on a wide screen.
        """
        from biaslearn.report.figures import rendered

        figures = list(figure) if isinstance(figure, Sequence) else [figure]
        alts = [alt] * len(figures) if isinstance(alt, str) else alt
        images = [
            {
                "data": base64.b64encode(rendered(one)).decode(),
                "width": round(one.get_figwidth() * _PIXELS_PER_INCH),
                "alt": text,
                "name": name,
            }
            for one, text, name in zip(figures, alts, names or [""] * len(figures), strict=True)
        ]
        self._add("figure", images=images, caption=caption, aside=aside)

    def footer(self, facts: Mapping[str, Any]) -> None:
        """Small print at the foot of the page, as names and values."""
        self._footer.update(facts)

    def html(self) -> str:
        environment = jinja2.Environment(
            autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True, lstrip_blocks=True
        )
        source = resources.files("biaslearn.report").joinpath("page.html.j2").read_text("utf-8")
        page = environment.from_string(source).render(
            title=self._title, subtitle=self._subtitle, blocks=self._blocks, footer=self._footer
        )
        return printable(page) + "\n"

    def write(self, path: Path) -> None:
        write_text(path, self.html())

    def write_figures(self, folder: Path) -> None:
        """Write each figure as NAME.svg, with its caption in NAME.caption.html."""
        blocks = [block for block in self._blocks if block["kind"] == "figure"]
        images = [(image, block["caption"]) for block in blocks for image in block["images"]]
        for number, (image, caption) in enumerate(images, start=1):
            name = image["name"] or f"figure_{number}"
            text = html.escape(f"{image['alt'].rstrip('.')}. {caption}".strip())
            write_text(folder / f"{name}.svg", base64.b64decode(image["data"]).decode())
            write_text(folder / f"{name}.caption.html", f"<p>{printable(text)}</p>\n")

    def write_latex(self, out: Path, frames: Mapping[str, pd.DataFrame]) -> None:
        """Write every table as latex/NAME.tex, and each of `frames` whose name no table has."""
        named = {name for name, _ in self._named_tables}
        rest = [(name, ReportTable.of_frame(f)) for name, f in frames.items() if name not in named]
        files: dict[str, ReportTable] = {}
        for name, table in (*self._named_tables, *rest, *self._other_tables):
            stem = "_".join(re.findall("[a-z0-9]+", name.lower()))[:60] or "table"
            stems = itertools.chain([stem], (f"{stem}_{n}" for n in itertools.count(2)))
            files[next(one for one in stems if one not in files)] = table
        write_fragments(out, files)

    def _last_heading(self) -> str:
        headings = [block["text"] for block in self._blocks if block["kind"].endswith("section")]
        return headings[-1] if headings else "summary"

    def _add(self, kind: str, **content: Any) -> None:
        self._blocks.append({"kind": kind, "id": f"part-{len(self._blocks)}", **content})
