import json
import re
from pathlib import Path

import pandas as pd
import pytest

import biaslearn
from biaslearn.report.tables import format_p

ROOT = Path(__file__).parents[1]
README, REFERENCE = ROOT / "README.md", ROOT / "results" / "reference"
PAGES = [README, *sorted(ROOT.glob("docs/*.md")), *sorted(ROOT.glob("docs/tutorials/*.md"))]


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors(target), f"{path}#{anchor}"


def test_the_readme_lists_every_page():
    pages = [page.relative_to(ROOT) for page in PAGES[1:] if page.name != "index.md"]
    assert [page for page in pages if f"({page})" not in README.read_text()] == []


def test_every_public_name_is_documented_and_imports():
    page = (ROOT / "docs" / "python.md").read_text()
    for name in biaslearn.__all__:
        assert f"`{getattr(biaslearn, name).__name__}`" in page


def table_rows(number):
    """Table 1 or 2 as the README has it: our row above the published one, for 3 and 6 tasks."""
    cells = pd.read_csv(REFERENCE / f"paper/table{number}.csv")
    for tasks, rows in cells.groupby("combination_size"):
        ours = [
            format_p(row.p_value) + ("" if row.agreement == "agrees" else " †")
            for row in rows.itertuples()
        ]
        yield f"| {tasks} | ours | {' | '.join(ours)} |"
        yield f"| | paper | {' | '.join(f'{p:.4f}' for p in rows['published_p'])} |"


def test_the_readmes_tables_are_the_committed_results():
    for number in 1, 2:
        assert "\n".join(table_rows(number)) in README.read_text()


def main_findings():
    """The manifold against shared layers, on each seed that has the settings of `make study`."""
    paper, replication, multiverse = (
        pd.read_csv(REFERENCE / name / "comparisons.csv")
        for name in ("paper", "replication", "multiverse")
    )
    return pd.concat([paper, replication, multiverse.query("specification <= 2")]).query(
        "method == 'affine_manifold' and versus == 'shared_layers'"
        " and combination_size == 3 and train_size == 50"
    )


def test_the_readmes_figures_are_the_committed_results():
    text = " ".join(README.read_text().split())
    cells = pd.concat(pd.read_csv(REFERENCE / f"paper/table{number}.csv") for number in (1, 2))
    claims = pd.read_csv(REFERENCE / "paper/claims.csv")["verdict"]
    errors = pd.read_csv(REFERENCE / "paper/scores.csv")
    errors = errors.query("combination_size == 3 and train_size == 50").groupby("method")["error"]
    suite = pd.read_csv(REFERENCE / "public_tables/suite.csv")
    rivals = pd.read_csv(REFERENCE / "tables/rivals_ranks.csv", index_col="tool").loc["biaslearn"]
    speed = json.loads((REFERENCE / "bench/speed.json").read_text())["ratios"]
    leads = main_findings()
    shown = leads.query("p_value < 0.05 and mean_difference < 0")
    figures = [
        f"replicates on {len(shown)} of {len(leads)} seeds",
        f"{(cells['agreement'] == 'agrees').sum()} of the 36 cells",
        f"{(claims == 'replicated').sum()} of the paper's 12 further claims",
        *(
            f"{errors.mean()[name]:.0%}"
            for name in ("affine_manifold", "shared_layers", "separate")
        ),
        f"helps on {(suite['verdict'] == 'helps').sum()} of {len(suite)}",
        f"within 2% of the best of five other tools on {rivals['within_2_percent']:.0f}",
        f"{speed['torch_batched']:.0f} times as fast as batched PyTorch",
        f"{speed['jax_vmap']:.0f} times as fast as plain `jax.vmap`",
    ]
    assert [figure for figure in figures if figure not in text] == []


@pytest.mark.parametrize(
    ("page", "example"),
    [
        ("your-workflow.md", "own_workflow/Snakefile"),
        ("your-method.md", "plugin/sparse_offsets.py"),
    ],
)
def test_an_example_is_shown_as_it_is(page, example):
    assert (ROOT / "examples" / example).read_text() in (ROOT / "docs" / page).read_text()
