"""The report's sections on how the tasks are related."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from biaslearn.algorithms.similarity.figures import heat_map, show_relations
from biaslearn.algorithms.similarity.measures import MEASURES
from biaslearn.messages import listed
from biaslearn.report.page import Page
from biaslearn.report.tables import ReportTable, format_p
from biaslearn.studies.table.relations.collect import read_relations
from biaslearn.studies.table.verdict import Outcome

_MIN_EXPLAINED, _MIN_AGREEMENT = 0.02, 0.5
_PAIRS_IN_FULL = 12


def relations(page: Page, outcome: Outcome, folder: Path) -> None:
    stored = read_relations(folder)
    if "similarity" in stored:
        _similarity(page, outcome, stored["similarity"])
    if "transfer" in stored:
        _transfer(page, outcome, pd.DataFrame(stored["transfer"]))


def _similarity(page: Page, outcome: Outcome, stored: dict[str, Any]) -> None:
    names, agreement = stored["tasks"], stored["agreement"]
    page.folded_section("How the tasks are related")
    explained = zip(names, stored["explained"], strict=True)
    weak = [name for name, share in explained if (share or 0) < _MIN_EXPLAINED]
    if weak:
        page.paragraph(
            f"On held-out rows the net that relates them hardly beats the average for "
            f"{len(weak)} of {len(names)} tasks, which are not drawn: {listed(weak)}."
        )
    doubts = []
    if agreement is not None and agreement < _MIN_AGREEMENT:
        doubts.append(f"different random starts disagree (they correlate at {agreement:.2f})")
    if 2 * len(weak) >= len(names):
        doubts.append("half of the tasks or more were not learned")
    if doubts:
        why = " and ".join(doubts)
        page.paragraph(f"No clusters are drawn, since {why}. The numbers are in relations.csv.")
        return
    text = (
        "A net with one hidden layer was trained on the tasks together. Two tasks have similarity "
        "1 if they use its units alike, and 0 if they use none in common. Tasks can be similar "
        "without being correlated. This describes the tasks, and has no part in the verdict."
    )
    if len(names) < len(outcome.about["tasks"]):
        text += f" Only the {len(names)} largest tasks are shown."
    if agreement is not None:
        text += f" Similarities from different random starts correlate at {agreement:.2f}."
    page.paragraph(text)
    basis = (
        "the labels, in the rows that both tasks have"
        if outcome.about["wide"]
        else "the net's predictions for the same rows, since no row has two tasks' labels"
    )
    pairs = pd.DataFrame({name: np.array(stored[name], float) for name in MEASURES})
    pairs = pairs[~np.isin(names, weak)[np.array(np.triu_indices(len(names), 1))].any(axis=0)]
    caption = f"Correlation and mutual information are those of {basis}. Grey is undefined."
    show_relations(page, [name for name in names if name not in weak], pairs, caption)


def _transfer(page: Page, outcome: Outcome, frame: pd.DataFrame) -> None:
    title, words = outcome.evidence.metric.title, ["helper", "helped", "verdict"]
    frame = frame.astype(dict.fromkeys(frame.columns.drop(words), float))
    page.folded_section("Which task helps which")
    control = (
        "so a task is said to help only if it also beats its own labels, shuffled"
        if "p_shuffled" in frame
        else "and this run has no control for that"
    )
    page.paragraph(
        "Each task was learned by a net alone, and then with one other task sharing its layers. "
        "Both were tuned and tested like the methods above. Help need not be mutual. Even pure "
        f"noise can lower the error, by restraining the net, {control}."
    )
    page.figure(
        _matrix(frame, list(outcome.about["tasks"]), f"Gain in {title}"),
        "The gain of each task from each other task",
        "+ marks help and − harm that stand after adjusting for the number of pairs.",
    )
    names = {"ci_low": "From", "ci_high": "To", "p_adjusted": "p (adjusted)"}
    names |= {"gain_over_shuffled": "Gain over shuffled", "p_shuffled": "Its p (adjusted)"}
    shown = frame.drop(columns="p_value").assign(verdict=frame["verdict"].str.replace("_", " "))
    shown = shown.rename(columns=lambda name: names.get(name, name.capitalize()))
    caption = f"The helped task's {title}, and its gain with a 95% interval."
    page.table(
        ReportTable(shown, caption, dict.fromkeys(["p (adjusted)", "Its p (adjusted)"], format_p)),
        name="transfer",
        folded=f"All {len(frame)} pairs" if len(frame) > _PAIRS_IN_FULL else "",
        tones={"helps": "good", "harms": "bad"},
    )


def _matrix(frame: pd.DataFrame, tasks: list[str], title: str) -> Figure:
    rows, columns = ([t for t in tasks if t in set(frame[key])] for key in ("helped", "helper"))
    gains = frame.pivot(index="helped", columns="helper", values="gain").loc[rows, columns]
    figure = heat_map(gains.to_numpy(), rows, columns, title, signed=True)
    axes, box = figure.axes[0], {"boxstyle": "circle", "color": "white"}
    for pair in frame[frame["verdict"] != "no_evidence"].itertuples():
        at = columns.index(pair.helper), rows.index(pair.helped)
        axes.text(*at, "+" if pair.verdict == "helps" else "−", ha="center", va="center", bbox=box)
    axes.set(xlabel="the task that helps", ylabel="the task helped")
    return figure
