"""The claims on the Peaks tasks and their clustering."""

import pandas as pd

from biaslearn.algorithms.similarity.figures import show_relations
from biaslearn.report.page import Page
from biaslearn.report.tables import ReportTable
from biaslearn.studies.common.claims import Claim
from biaslearn.studies.common.rules import below_zero
from biaslearn.studies.extra_tasks.report.results import (
    Pair,
    Results,
    control_claim,
    gain_claim,
    interval,
)
from biaslearn.studies.extra_tasks.report.spec import ReportSpec
from biaslearn.studies.extra_tasks.systems.peaks import NAMES

_ARMS = {
    "alone": "a net for each task, which chooses its own settings and when to stop.",
    "together": "one hidden layer for all 120, and an output for each.",
    "unrelated": "the control, together but with each task's inputs rotated in a way of its own.",
}
_MEASURES = {
    "learned": "learned similarity",
    "correlation": "size of the outputs' correlation",
    "mutual_information": "outputs' mutual information",
    "unrelated": "learned similarity in the control",
}
_CHANCE = 0.1


def _rank_correlations(results: Results) -> pd.DataFrame:
    """By trial, for each (level, measure, pairs)."""
    stored = pd.read_csv(results.folder / "clustering.csv")
    return stored.pivot_table("rank_correlation", "trial", ["level", "measure", "pairs"])


class _PeaksSpec(ReportSpec):
    def add_sections(self, page: Page, results: Results) -> None:
        page.section("Clustering")
        show_relations(
            page,
            NAMES,
            pd.read_csv(results.folder / "relations.csv"),
            f"Means over the trials, from training rows, at {results.levels[-1]} inputs a "
            'variable. A?B:C is the task "if A > 0.5 then B else C".',
        )
        found = _rank_correlations(results)
        subsets = ("all", "uncorrelated")
        rows = [
            [level, name, *(interval(results.test(found[level, key, pairs])) for pairs in subsets)]
            for level in results.levels
            for key, name in _MEASURES.items()
        ]
        columns = ["Inputs a variable", "Measure", "All pairs", "Pairs of zero true correlation"]
        caption = "Rank correlation with the number of variables that two tasks share"
        page.table(ReportTable(pd.DataFrame(rows, columns=columns), caption))


def report_spec(results: Results) -> ReportSpec:
    config, claims = results.config, []
    for level in results.levels:
        inputs = "plain inputs" if level == 1 else f"{level} inputs a variable"
        found = _rank_correlations(results)[level]
        claims += [
            gain_claim(
                f"With {inputs}, together beats alone",
                "together is better",
                results.contrast("together", "alone", level),
            ),
            control_claim(
                f"with {inputs}, unrelated tasks bring no gain",
                results.contrast("unrelated", "alone", level),
                results.contrast("together", "unrelated", level),
            ),
        ]
        for pairs, which in (("all", "tasks"), ("uncorrelated", "even uncorrelated tasks")):
            ours, control = (found[measure, pairs] for measure in ("learned", "unrelated"))
            verdict, rule = below_zero(results.test(control + _CHANCE, ours))
            claims.append(
                Claim(
                    f"With {inputs}, {which} cluster by the variables that they use",
                    "tasks cluster by function, even at zero correlation",
                    f"rank correlation of learned similarity with shared variables: "
                    f"{interval(results.test(ours))}; control: {interval(results.test(control))}",
                    verdict,
                    f"The rank correlation exceeds the control's by {_CHANCE}. {rule}",
                )
            )
    return _PeaksSpec(
        "Do 120 related tasks help each other, and does the net see how?",
        'Each task is "if A > 0.5 then B else C", for three of six variables. A variable is one '
        "input, or a Gaussian peak over several. All tasks label the same "
        f"{config['train_rows']:,} training and {config['validation_rows']:,} validation rows.",
        _ARMS,
        [Pair("together", "alone"), Pair("unrelated", "alone"), Pair("together", "unrelated")],
        claims,
        "inputs for each variable",
    )
