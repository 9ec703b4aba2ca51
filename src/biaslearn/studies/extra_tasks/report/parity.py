"""The claims on parity. Each is judged on the mean over the training sizes."""

from biaslearn.studies.extra_tasks.report.scores import Pair, ReportSpec, TrialScores

_ARMS = {
    "alone": "task 1, B1 or parity.",
    "with_1": "with not-B1 or parity as an extra output.",
    "with_2": "and B1 and parity.",
    "with_3": "and not-B1 and parity.",
    "shuffled": "the control, with the three extra tasks' labels shuffled among the patterns.",
}


def report_spec(results: TrialScores) -> ReportSpec:
    published = "accuracy rises with the related tasks"
    headlines = [
        results.headline("One related task helps task 1", published, "with_1", "alone"),
        results.headline("Three related tasks help task 1", published, "with_3", "alone"),
        results.headline("Three help more than one", published, "with_3", "with_1"),
    ]
    control = "with shuffled extra tasks the gain goes"
    return ReportSpec(
        title="Do tasks built on one parity help each other?",
        setting="Four tasks on eight bits all depend on the parity of bits 2 to 6. In each trial, "
        f"{results.config['validation_rows']} of the 256 patterns validate, and those that do not "
        "train are the test. Only task 1 is judged.",
        arms=_ARMS,
        pairs=[*(Pair(arm, "alone") for arm in list(_ARMS)[1:]), Pair("with_3", "shuffled")],
        headlines=headlines,
        claims=[
            *(claim for headline in headlines for claim in headline.claims()),
            *results.controls(control, "shuffled", "alone", "with_3"),
        ],
        axis="training patterns",
    )
