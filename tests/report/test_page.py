import base64
import re
import subprocess
import sys
from xml.etree import ElementTree

import pandas as pd
import pytest

from biaslearn.errors import InputError
from biaslearn.files import write_json
from biaslearn.report.figures import new_figure, style
from biaslearn.report.page import Page
from biaslearn.studies.common.claims import Claim, show_claims, tally, verdict_of, write_claims
from biaslearn.studies.common.provenance import show_provenance

AWKWARD = '"><script>$\\x{中$'


def build():
    page = Page(AWKWARD, AWKWARD)
    for add in (page.section, page.subsection, page.paragraph, page.callout, page.code):
        add(AWKWARD)
    page.bullets([AWKWARD])
    page.table(pd.DataFrame({AWKWARD: [AWKWARD]}), folded=AWKWARD)
    figure, axes = new_figure()
    axes.plot([AWKWARD, "\x00"], [1, 1000], **style(0))
    axes.set(title=AWKWARD, yscale="log")
    page.figure(figure, AWKWARD, AWKWARD)
    page.footer({AWKWARD: AWKWARD})
    return page.html()


@pytest.mark.filterwarnings("error")
def test_text_stays_text_and_nothing_is_fetched():
    html = build()
    assert "<script" not in html
    assert html.count("&#34;&gt;&lt;script&gt;") == 16
    (source,) = re.findall(r'(?:src|href)="([^"]*)"', html)
    drawing = ElementTree.fromstring(base64.b64decode(source.split("base64,")[1]))
    labels = list(drawing.itertext())
    assert labels.count(AWKWARD) == 2
    assert "100" in labels
    assert build() == html


def test_claims_are_written_and_shown(tmp_path):
    claims = [Claim("c", "p", "m", verdict_of(holds), "r") for holds in (True, False, None, True)]
    write_claims(tmp_path / "claims.csv", claims)
    assert (tmp_path / "claims.csv").read_text().splitlines()[:4] == [
        "claim,published,measured,verdict,rule",
        "c,p,m,replicated,r",
        "c,p,m,not_replicated,r",
        "c,p,m,inconclusive,r",
    ]
    assert tally(claims) == "2 replicated, 1 not replicated, 1 inconclusive"
    show_claims(page := Page("t"), claims)
    assert '<td class="bad">not replicated</td>' in page.html()


def test_provenance_is_optional_and_versioned(tmp_path):
    show_provenance(page := Page("t"), tmp_path)
    assert "<footer>" not in page.html()
    write_json(tmp_path / "provenance.json", {"format_version": 1, "packages": {"jax": "0.10"}})
    show_provenance(page, tmp_path)
    assert "<dd>jax 0.10</dd>" in page.html()
    write_json(tmp_path / "provenance.json", {"format_version": 99})
    with pytest.raises(InputError, match="newer"):
        show_provenance(page, tmp_path)


def test_the_packages_import_nothing_heavy():
    code = (
        "import sys, biaslearn.stats, biaslearn.report, biaslearn.cli.anova\n"
        "import biaslearn.studies.paper.claims\n"
        "print({'statsmodels', 'matplotlib', 'jax', 'pandas'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
