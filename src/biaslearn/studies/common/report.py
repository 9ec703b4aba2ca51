"""The skeleton of a study's report: its page, its claims, and the tables that lie beside them."""

from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from biaslearn.report.page import Page
from biaslearn.report.tables import write_csv
from biaslearn.studies.common.claims import Claim, claims_frame, show_claims, tally, write_claims
from biaslearn.studies.common.provenance import show_provenance


class StudyReport(Page):
    """A study's page. Its subtitle counts the verdicts, unless another is given."""

    def __init__(self, title: str, claims: Sequence[Claim], subtitle: str = "") -> None:
        super().__init__(title, subtitle or f"Claims: {tally(claims)}")
        self.claims = claims

    def claims_section(self, title: str = "Claims") -> None:
        self.section(title)
        show_claims(self, self.claims)

    def save(self, folder: Path, out: Path, **tables: pd.DataFrame) -> None:
        """Write NAME.csv for each table, claims.csv, latex/, and the page.

        The page's footer has the provenance of the study in `folder`.
        """
        show_provenance(self, folder)
        for name, frame in tables.items():
            write_csv(out / f"{name}.csv", frame)
        write_claims(out / "claims.csv", self.claims)
        self.write(out / "report.html")
        self.write_figures(out / "report_figures")
        self.write_latex(out, tables | {"claims": claims_frame(self.claims)})
