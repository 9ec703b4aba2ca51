"""The kinds of study. The table is fixed, so no study file can cause an import of its choosing."""

from functools import partial

from biaslearn.pipeline import bundle, config, local
from biaslearn.pipeline.kinds import Kind, Step
from biaslearn.studies.suite.options import schema as suite_schema
from biaslearn.studies.table import READER
from biaslearn.studies.table.kind import TABLE
from biaslearn.training import runtime

_PAPER = "biaslearn.studies.paper"
_VARIANTS = f"{_PAPER}.variants"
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
# A batch's settings hold a digest of the examples that were read from a table.
_crossed = partial(_kind, unhashed=READER)


def _variant(
    name: str,
    scores: tuple[str, ...],
    report: str,
    tables: tuple[str, ...],
    train: str = f"{_PAPER}.train",
) -> Kind:
    """A variant of the paper's study, planned by the module of its name."""
    steps = (
        Step("score", f"collect:of_{name}", scores),
        Step("page", report, ("comparisons.csv", *tables, *_PAGE)),
    )
    return _crossed(name, _VARIANTS, steps=steps, planner=f"{_VARIANTS}.{name}", train=train)


KINDS = {
    kind.name: kind
    for kind in (
        _crossed(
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
        _variant(
            "replication",
            _PAPER_SCORES,
            "replication_report:write_report",
            (*_TABLES, "claims_by_seed.csv"),
        ),
        _crossed(
            "multiverse",
            _VARIANTS,
            steps=(
                Step(
                    "score", "collect:of_multiverse", (*_PARQUET, "diagnostics.csv", "runs.parquet")
                ),
                Step(
                    "page",
                    "multiverse.report:write_report",
                    (*_MULTIVERSE_TABLES, *_PAGE),
                    _PARQUET,
                ),
            ),
            planner=f"{_VARIANTS}.multiverse.plan",
            train=f"{_PAPER}.train",
        ),
        _variant("contrasts", _PAPER_SCORES, "claims_report:of_contrasts", _CLAIM_TESTS),
        _variant(
            "transfer",
            ("scores.csv",),
            "claims_report:of_transfer",
            _CLAIM_TESTS,
            train=f"{_VARIANTS}.transfer_train",
        ),
        TABLE,
        _kind(
            "suite",
            "biaslearn.studies.suite",
            steps=_steps(("scores.csv", "suite.csv", "tables/"), ("ranks.csv",)),
            unhashed=TABLE.unhashed,
            own_schema=suite_schema,
            summary="report:summary",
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
