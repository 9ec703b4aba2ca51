"""The claims on extra tasks for one outcome."""

from biaslearn.studies.common.claims import Claim
from biaslearn.studies.common.rules import decide
from biaslearn.studies.extra_tasks.report.results import Pair, Results, control_claim, gain_claim
from biaslearn.studies.extra_tasks.report.spec import ReportSpec

_ARMS = {
    "net_alone": "a net for the main task.",
    "net_extra": "the same with an output for each extra task, at a weight chosen on validation.",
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


def report_spec(results: Results) -> ReportSpec:
    config, claims = results.config, []
    pairs: list[Pair] = []
    for learner, (name, share, published) in _PUBLISHED.items():
        alone, extra, shuffled = (f"{learner}_{arm}" for arm in ("alone", "extra", "shuffled"))
        pairs += [Pair(extra, alone), Pair(shuffled, alone), Pair(extra, shuffled)]
        found, published = results.contrast(extra, alone), f"{published}, on private pneumonia data"
        saved, least, most = found.reduction
        claims += [
            gain_claim(f"Extra tasks help {name}", published, found),
            Claim(
                f"They cut the error of {name} by {share:.0%} or more",
                published,
                str(found),
                decide(replicated=saved >= share and least > 0, refuted=most < share),
                f"Error is 1 − AUC. Not replicated if the 95% interval rules out a reduction of "
                f"{share:.0%}; replicated if the mean reaches it and the interval rules out none "
                "at all; else inconclusive",
            ),
            control_claim(
                f"shuffled extra tasks do not help {name}",
                results.contrast(shuffled, alone),
                results.contrast(extra, shuffled),
            ),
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
    return ReportSpec(title, setting, _ARMS, pairs, claims)
