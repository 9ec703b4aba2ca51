"""The claims on the Peaks tasks and their clustering."""

from dataclasses import replace

import pandas as pd

from biaslearn.algorithms.similarity.figures import show_relations
from biaslearn.report.page import Page
from biaslearn.report.tables import ReportTable
from biaslearn.studies.common.claims import Claim
from biaslearn.studies.common.protocols import Gain, Headline
from biaslearn.studies.extra_tasks.report.scores import (
    CARE,
    Pair,
    ReportSpec,
    TrialScores,
    interval,
)
from biaslearn.studies.extra_tasks.systems.peaks import NAMES

_ARMS = {
    "alone": "a net for each task.",
    "six": "one hidden layer for the six tasks on the same three variables.",
    "together": "one hidden layer for all 120, and an output for each.",
    "unrelated": "the control: tasks that share a layer, but each with its inputs rotated in a way "
    "of its own.",
}
_MEASURES = {
    "learned": "learned similarity",
    "correlation": "size of the outputs' correlation",
    "mutual_information": "outputs' mutual information",
    "unrelated": "learned similarity in the control",
}
_CHANCE = 0.1
_UNKNOWN = (
    "The talk's plots are lost, and with them the training sizes and the size of the gain.",
    "The code: Caruana (1997) gives ten inputs a variable, and says that little else matters.",
    "The width of the nets for one task and for six; here it is that of the net for 120.",
    "The source compared tasks by a rank correlation of sensitivities, whose details are not "
    "known. The similarity here is the overlap in their use of the hidden units.",
)


def _rank_correlations(results: TrialScores) -> pd.DataFrame:
    """From one condition's rows of clustering.csv: by trial, for each (measure, pairs)."""
    return results.scores.pivot_table("rank_correlation", "trial", ["measure", "pairs"])


class _PeaksSpec(ReportSpec):
    def add_sections(self, page: Page, results: TrialScores) -> None:
        page.section("Clustering")
        show_relations(
            page,
            NAMES,
            pd.read_csv(results.folder / "relations.csv"),
            f"Means over the trials under the {results.values('protocol')[0]} protocol, from "
            f"{results.values('train_rows')[-1]} training rows at {results.levels[-1]} inputs a "
            'variable. A?B:C is the task "if A > 0.5 then B else C".',
        )
        rows, subsets = [], ("all", "uncorrelated")
        stored = TrialScores.read(results.config, results.folder, "clustering.csv")
        for condition, own in stored.conditions():
            found = _rank_correlations(own)
            rows += [
                [*condition, name, *(interval(own.test(found[key, pairs])) for pairs in subsets)]
                for key, name in _MEASURES.items()
                if key in found
            ]
        columns = ["Protocol", "Inputs a variable", "Training rows", "Measure", "All pairs"]
        frame = pd.DataFrame(rows, columns=[*columns, "Pairs of zero true correlation"])
        caption = "Rank correlation with the number of variables that two tasks share"
        page.table(ReportTable(frame, caption))


def _clusters(claim: str, stored: TrialScores, pairs: str) -> Headline:
    """The gain is the rank correlation, less `_CHANCE` and that of the control if it has one."""
    gains, margins = {}, []
    for protocol, own in stored.by_protocol().items():
        found = _rank_correlations(own)
        ours, control = found["learned", pairs], found.get(("unrelated", pairs))
        text = "rank correlation of learned similarity with shared variables: "
        text += interval(own.test(ours))
        if control is not None:
            text, ours = f"{text}; control: {interval(own.test(control))}", ours - control
        margins.append(ours - _CHANCE)
        gains[protocol] = Gain.of_difference(own.test(margins[-1]), text)
    published = "tasks cluster by function, even at zero correlation"
    headline = Headline(
        claim, published, gains, effect=f"rank correlation at least {_CHANCE} above chance"
    )
    if len(margins) == 1:
        return headline
    return replace(headline, care=CARE, shift=Gain.of_difference(stored.test(*margins)))


def report_spec(results: TrialScores) -> ReportSpec:
    config, sizes = results.config, results.values("train_rows")
    stored = TrialScores.read(config, results.folder, "clustering.csv")
    arms = {name: text for name, text in _ARMS.items() if name in results.values("method")}
    helped = {"six": "the six tasks on the same variables beat"} if "six" in arms else {}
    helped["together"] = "all 120 together beat" if helped else "together beats"
    closest = next(iter(helped))
    headlines: list[Headline] = []
    claims: list[Claim] = []
    for level in results.levels:
        inputs = "plain inputs" if level == 1 else f"{level} inputs a variable"
        main = {"level": level, "train_rows": config["train_rows"]}
        gains = [
            results.at(level=level, train_rows=rows).headline(
                f"With {inputs}{f' and {rows} rows' if sizes[1:] else ''}, {who} alone",
                "together is better",
                arm,
                "alone",
            )
            for arm, who in helped.items()
            for rows in sizes
        ]
        inputs += f" and {config['train_rows']} rows" if sizes[1:] else ""
        clusters = [
            _clusters(
                f"With {inputs}, {which} cluster by the variables that they use",
                stored.at(**main),
                pairs,
            )
            for pairs, which in (("all", "tasks"), ("uncorrelated", "even uncorrelated tasks"))
        ]
        control = f"with {inputs}, unrelated tasks bring no gain"
        headlines += [*gains, *clusters]
        claims += [
            *(claim for headline in gains for claim in headline.claims()),
            *results.at(**main).controls(control, "unrelated", "alone", closest),
            *(claim for headline in clusters for claim in headline.claims()),
        ]
    setting = (
        'Each task is "if A > 0.5 then B else C", for three of six variables. A variable is a '
        "Gaussian peak over several inputs, or one plain input, which the source did not try. All "
        f"tasks label the same training rows, and {config['validation_rows']:,} that validate."
    )
    if "six" in arms:
        setting += (
            " The six tasks on A, B and C are judged. In every arm, each of them has its own best "
            "epoch and settings."
        )
    return _PeaksSpec(
        title="Do 120 related tasks help each other, and does the net see how?",
        setting=setting,
        arms=arms,
        pairs=[*(Pair(arm, "alone") for arm in list(arms)[1:]), Pair(closest, "unrelated")],
        headlines=headlines,
        claims=claims,
        axis="training rows" if sizes[1:] else "inputs for each variable",
        unknown=_UNKNOWN,
    )
