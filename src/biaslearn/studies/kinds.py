"""The kinds of study. The table is fixed, so no study file can cause an import of its choosing."""

from functools import partial

from biaslearn.pipeline import bundle, config, local
from biaslearn.pipeline.kinds import Kind, Step
from biaslearn.studies.table import READER
from biaslearn.studies.table.options import CompareOptions
from biaslearn.training import runtime

_PAPER = "biaslearn.studies.paper"
_PAGE = ("claims.csv", "report.html", "report_figures/", "latex/")
_SCORES = ("scores.csv", "diagnostics.csv")
_PAPER_SCORES = (*_SCORES, "runs.parquet", "models.npz")
_TABLES = tuple(f"table{number}.{suffix}" for number in (1, 2) for suffix in ("csv", "md", "tex"))
_CLAIM_TESTS = ("errors.csv", "claim_tests.csv")
_PARQUET = ("scores.parquet", "control_scores.parquet")
_MULTIVERSE_TABLES = (
    *("specifications.csv", "cells.csv", "effects.csv", "matched.csv", "figures.csv"),
    *("comparisons.csv", "matched_comparisons.csv", "claims_by_specification.csv"),
)


def _steps(scores: tuple[str, ...], tables: tuple[str, ...] = ()) -> tuple[Step, ...]:
    """The steps of a kind whose tests, tables and page take one short pass."""
    return (
        Step("score", "collect:collect", scores),
        Step("page", "report:write_report", ("comparisons.csv", *tables, *_PAGE)),
    )


_kind = partial(Kind, runtime=runtime)
KINDS = {
    kind.name: kind
    for kind in (
        _kind(
            "boolean",
            _PAPER,
            steps=(
                Step("score", "collect:collect", _PAPER_SCORES),
                Step("anova", "report.anova:write_anova", ("comparisons.csv", "anova/")),
                Step("tables", "report.table_files:write_tables", _TABLES, ("comparisons.csv",)),
                Step("page", "report.page:write_page", _PAGE),
            ),
            defaults=bundle.studies()["paper"],
            checks=f"{_PAPER}.checks",
        ),
        _kind(
            "replication",
            f"{_PAPER}.variants.replication",
            steps=_steps(_PAPER_SCORES, (*_TABLES, "claims_by_seed.csv")),
            train=f"{_PAPER}.train",
        ),
        _kind(
            "multiverse",
            f"{_PAPER}.variants.multiverse",
            steps=(
                Step("score", "collect:collect", (*_PARQUET, "diagnostics.csv", "runs.parquet")),
                Step("page", "report:write_report", (*_MULTIVERSE_TABLES, *_PAGE), _PARQUET),
            ),
            train=f"{_PAPER}.train",
        ),
        _kind(
            "contrasts",
            f"{_PAPER}.variants.contrasts",
            steps=_steps(_PAPER_SCORES, _CLAIM_TESTS),
            train=f"{_PAPER}.train",
        ),
        _kind(
            "transfer", f"{_PAPER}.variants.transfer", steps=_steps(("scores.csv",), _CLAIM_TESTS)
        ),
        _kind(
            "table",
            "biaslearn.studies.table",
            steps=_steps(
                ("scores.csv", "evidence.json", "model.npz"),
                ("tasks.csv", "importance.csv", "verdict.json"),
            ),
            is_interactive=True,
            unhashed=READER,
            options=CompareOptions,
        ),
        _kind("bayes_nets", "biaslearn.studies.bayes_nets", steps=_steps(_SCORES)),
        _kind(
            "ensembles",
            "biaslearn.studies.ensembles",
            steps=_steps((*_SCORES, "splits.csv"), ("shares.csv", "ratios.csv", "by_metric.csv")),
        ),
        _kind("talk", "biaslearn.studies.extra_tasks", steps=_steps(_SCORES)),
    )
}

resolve = partial(config.resolve, KINDS)
run_in_process = partial(local.run_in_process, KINDS)
