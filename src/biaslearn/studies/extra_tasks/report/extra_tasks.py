"""The claims on extra tasks for one outcome."""

from dataclasses import replace

from biaslearn.studies.extra_tasks.report.scores import Pair, ReportSpec, TrialScores

_ARMS = {
    "net_alone": "a net for the main task.",
    "net_extra": "the same with an output for each extra task, which is never an input.",
    "net_shuffled": "the control, with the extra tasks' labels shuffled among the patients.",
    "knn_alone": "kernel regression, with feature weights learned on the main task.",
    "knn_extra": "the same with weights learned on all tasks.",
    "knn_shuffled": "its control.",
}
# Each learner's name, and what was published for it on the pneumonia data.
_PUBLISHED = {
    "net": ("the net", 0.10, "over 10% less error"),
    "knn": ("k-NN", 1 - 0.0259 / 0.0285, "error from 0.0285 to 0.0259, or 9% less"),
}
_SOURCE = (
    "k-NN has no penalty on its metric, and gives each extra task the main task's weight. Three "
    "known parts of Caruana (1997) are not followed: error here is 1 − AUC, not deaths among those "
    "of least risk; nets minimise log loss, not rankprop's; and the main task alone sets the width "
    "of k-NN's kernel."
)
_UNKNOWN = (
    "The patients: both sets of pneumonia data are private.",
    "The nets behind the talk's 10%, and its measure of error. The widths here are those that "
    "Caruana (1997) gives for the other set.",
    "The weight of a net's extra outputs; here each weighs as much as the main one.",
    "The shape of k-NN's kernel, and when the search for its metric stopped.",
)


def report_spec(results: TrialScores) -> ReportSpec:
    config, claims, headlines = results.config, [], []
    pairs: list[Pair] = []
    for learner, (name, share, published) in _PUBLISHED.items():
        alone, extra, shuffled = (f"{learner}_{arm}" for arm in ("alone", "extra", "shuffled"))
        pairs += [Pair(extra, alone), Pair(shuffled, alone), Pair(extra, shuffled)]
        published = f"{published}, on private pneumonia data"
        helps = results.headline(f"Extra tasks help {name}", published, extra, alone)
        helps = replace(helps, private=True)
        if learner == "knn":
            helps = replace(helps, care="a tuned penalty on the metric, with the grid's λ,")
        claim = f"Extra tasks cut the error of {name} by about {share:.0%}, or more"
        headlines.append(replace(helps, claim=claim, figure=share))
        control = f"shuffled extra tasks do not help {name}"
        claims += [
            *helps.claims(),
            *headlines[-1].claims(),
            *results.controls(control, shuffled, alone, extra),
        ]
    if "folds" in config:
        title = "Do later complications help to predict death after a heart attack?"
        setting = (
            "The data are those of Golovenkin and others (2020). The main task is death, from what "
            "is known at admission; eleven complications are the extra tasks. The trials are folds "
            f"of repeated {config['folds']}-fold cross-validation, so intervals carry the "
            "correction of Nadeau and Bengio. A quarter of each fold's training rows validate."
        )
    else:
        title = "Do extra tasks help to predict a dire outcome?"
        setting = (
            "The talk's pneumonia data are private, and these patients are generated: 30 features "
            "give four hidden conditions, which give the outcome, four lab results and four "
            "complications. The tasks are related by construction, so this shows that the methods "
            f"work, and nothing about pneumonia. A trial has {config['train_rows']:,} training "
            f"rows and {config['validation_rows']:,} that validate."
        )
    return ReportSpec(
        title, setting, _ARMS, pairs, headlines, claims, source=_SOURCE, unknown=_UNKNOWN
    )
