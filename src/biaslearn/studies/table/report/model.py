"""The report's sections on the recommended model: its features, tasks, probabilities, new tasks."""

import numpy as np
import pandas as pd

from biaslearn.messages import counted, shown
from biaslearn.report.figures import COLOURS, GREY, new_figure, shortened, style
from biaslearn.report.page import Page
from biaslearn.report.tables import ReportTable
from biaslearn.studies.table.report import wording
from biaslearn.studies.table.verdict import Outcome

_FEATURES_DRAWN = 20


def importance(page: Page, outcome: Outcome) -> None:
    if outcome.importance is None or (known := outcome.importance.dropna()).empty:
        return
    title, top = outcome.evidence.metric.title, known[:_FEATURES_DRAWN]
    figure, axes = new_figure(width=6.4, height=1.0 + 0.26 * len(top))
    axes.barh(range(len(top)), top["importance"], color=COLOURS[0])
    axes.set_yticks(range(len(top)), [shortened(name) for name in top["feature"]])
    axes.set(ylim=(len(top) - 0.5, -0.5), xlabel=f"Loss in {title} when shuffled")
    more = f" These are the first {len(top)} in importance.csv." if len(known) > len(top) else ""
    page.folded_section("Which features matter")
    page.figure(
        figure,
        "The permutation importance of each feature",
        "How much worse the saved model's method scores on validation rows when a feature is "
        "shuffled. This shows what the model uses, and not causes. Features that copy each other "
        f"share the credit.{more}",
        names=["importance"],
    )


def differences(page: Page, outcome: Outcome) -> None:
    about = outcome.about
    if not (stored := about.get("model", {}).get("differences")):
        return
    frame = pd.DataFrame(stored).assign(task=list(about["tasks"]), rows=about["tasks"].values())
    ways = frame["sign"].map({1: "rises", 0: "moves", -1: "falls"})
    frame["input"] = [
        f"{way} with {name}" if isinstance(name, str) else ""
        for way, name in zip(ways, frame["input"], strict=True)
    ]
    headings, classes = {"task": "Task", "rows": "Rows"}, about["model"]["classes"]
    what = "predictions"
    if about["wide"]:
        what = "standardised predictions"
    elif len(classes) > 2:
        frame["output"], headings["output"] = np.take(classes, frame["output"]), "Class"
        what = "probabilities, of the class where it differs most,"
    elif classes:
        what = f"probabilities of {shown(classes[1])}"
    if not about["wide"]:
        headings["level"] = "Mean difference"
    headings |= {"spread": "Its deviation over rows", "input": "The difference"}
    frame = frame.iloc[np.argsort(-np.hypot(frame["level"], frame["spread"]), kind="stable")]
    page.folded_section("How each task differs from the rest")
    caption = (
        f"Each task's {what} under the saved model, minus the mean of the other tasks', on "
        "the same rows; the most different first. This describes the model and is not a test."
    )
    rounded = dict.fromkeys(["level", "spread"], wording.gain_format(outcome))
    page.table(ReportTable.of_columns(frame, headings, caption, **rounded), name="differences")


def calibration(page: Page, outcome: Outcome) -> None:
    bins = pd.DataFrame(outcome.about.get("model", {}).get("reliability", {}))
    if bins.empty:
        return
    gap = float(bins["share"] @ (bins["observed"] - bins["predicted"]).abs())
    figure, axes = new_figure(width=4.2, height=4.0)
    axes.plot([0, 1], [0, 1], color=GREY, linewidth=1)
    axes.scatter(bins["predicted"], bins["observed"], 12 + 400 * bins["share"], color=COLOURS[0])
    axes.set(xlabel="Predicted probability", ylabel="Observed frequency")
    page.folded_section("Calibration of the probabilities")
    page.figure(
        figure,
        "Observed frequency against predicted probability",
        f"On test rows, the recommended procedure's probabilities are off by {100 * gap:.1f} "
        "percentage points on average (the expected calibration error, in ten bins). Calibrated "
        "ones lie on the line. A dot's area grows with its rows; small dots stray by chance.",
    )


def new_tasks(page: Page, outcome: Outcome) -> None:
    if "new_tasks" not in outcome.about:
        return
    curve = pd.DataFrame(outcome.about["new_tasks"]).astype({"adapted": float, "alone": float})
    title, names = outcome.evidence.metric.title, {"adapted": "Adapted", "alone": "From nothing"}
    figure, axes = new_figure(width=6.4, height=3.6)
    for index, (column, name) in enumerate(names.items()):
        axes.plot(range(len(curve)), curve[column], label=name, **style(index))
    axes.set_xticks(range(len(curve)), curve["rows"])
    axes.set(xlabel="Labelled rows that the new task brings", ylabel=title)
    figure.legend(loc="outside lower center", ncols=2, frameon=False)
    page.folded_section("New tasks")
    page.figure(
        figure,
        f"A new task's {title} against the rows that it brings",
        f"{counted(curve['tasks'][0], 'task')} were held out of training and of the choice of "
        "method, and tested on the same rows at every size. With no rows, adapted is what "
        "predict --new-tasks gives. From nothing is the best separate method on those rows alone, "
        "or with one or two rows their mean.",
    )
    page.table(ReportTable.of_columns(curve, {"rows": "Rows", **names}), name="new_tasks")
