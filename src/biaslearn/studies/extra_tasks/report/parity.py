"""The claims on parity. Each is judged on the mean over the training sizes."""

from biaslearn.studies.extra_tasks.report.results import Pair, Results, control_claim, gain_claim
from biaslearn.studies.extra_tasks.report.spec import ReportSpec

_ARMS = {
    "alone": "task 1, B1 or parity.",
    "with_1": "with not-B1 or parity as an extra output.",
    "with_2": "and B1 and parity.",
    "with_3": "and not-B1 and parity.",
    "shuffled": "the control, with the three extra tasks' labels shuffled among the patterns.",
}


def report_spec(results: Results) -> ReportSpec:
    published, contrast = "accuracy rises with the related tasks", results.contrast
    return ReportSpec(
        "Do tasks built on one parity help each other?",
        "Four tasks on eight bits all depend on the parity of bits 2 to 6. In each trial, "
        f"{results.config['validation_rows']} of the 256 patterns validate, and those that do not "
        "train are the test. Only task 1 is judged.",
        _ARMS,
        [*(Pair(arm, "alone") for arm in list(_ARMS)[1:]), Pair("with_3", "shuffled")],
        [
            gain_claim("One related task helps task 1", published, contrast("with_1", "alone")),
            gain_claim("Three related tasks help task 1", published, contrast("with_3", "alone")),
            gain_claim("Three help more than one", published, contrast("with_3", "with_1")),
            control_claim(
                "with shuffled extra tasks the gain goes",
                contrast("shuffled", "alone"),
                contrast("with_3", "shuffled"),
            ),
        ],
        "training patterns",
    )
