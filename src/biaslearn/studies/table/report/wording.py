"""The answer in plain words, the same on the terminal and in the report."""

import math
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import pandas as pd

from biaslearn.messages import counted, listed, shown
from biaslearn.report.tables import state_p
from biaslearn.stats.result import ALPHA
from biaslearn.studies.table.evidence import (
    BEST_SEPARATE,
    BEST_SHARING,
    ENSEMBLE,
    RECOMMENDED,
    TOO_SMALL,
    variant_name,
)
from biaslearn.studies.table.verdict import Outcome
from biaslearn.studies.table.ways import way_of
from biaslearn.tabular.blending import BLENDS, describe

_ROLES = {"input": "as an input", "output": "as an extra output", "unused": "left out"}
_PAIRS_NAMED = 6
# Predictions are single-precision numbers, so a smaller share of a score is only their rounding.
_ROUNDING = 1e-6
_SHORTCUTS = {
    "quick": "used the smaller settings of --quick",
    "repeats": "did not repeat the folds",
    "folds": "used {} folds",
    "holdout": "tested on one fold only",
    "lean": "tried two settings of each method, with fewer trees",
    "train_rows": "trained even the saved model on only about {:,} rows, which favours sharing",
}


def number(value: float, digits: int = 4) -> str:
    if not math.isfinite(value):
        return "undefined"
    return (
        f"{value:,.0f}" if 10**digits <= abs(value) < 1e15 else f"{value:#.{digits}g}".rstrip(".")
    )


def gain_format(outcome: Outcome) -> Callable[[float], str]:
    """Three digits, and 0 for a difference that is only rounding."""
    negligible = _ROUNDING * abs(outcome.evidence.score(RECOMMENDED))
    return lambda value: "0" if abs(value) <= negligible else number(value, 3)


def method_name(name: str) -> str:
    """In the report, "separate" alone means any method that learns each task apart."""
    return "separate nets" if name == "separate" else name


def method_summary(outcome: Outcome, name: str) -> str:
    facts = outcome.about["methods"][name]
    if name not in BLENDS:
        return facts["summary"]
    members = map(method_name, facts["settings"]["members"])
    return describe({**facts["settings"], "members": members})


def subject(outcome: Outcome) -> str:
    """What is predicted, and what the tasks are."""
    about = outcome.about
    tasks = counted(len(about["tasks"]), f"{about['kind']} task")
    size = f"{counted(about['rows'], 'row')} with {counted(len(about['features']), 'feature')}"
    if about["wide"]:
        return f"{tasks}, which predict the columns {listed(list(about['tasks']), 6)}, from {size}."
    if "targets" not in about:
        return f"{tasks}, from {size}."
    column, target = shown(about["task_column"]), listed(about["targets"])
    return f"{tasks}, one for each {column}, which predict {target} from {size}."


def headline(outcome: Outcome) -> str:
    main = outcome.about["main"]
    task = "" if main is None else f" {shown(list(outcome.about['tasks'])[main])}"
    if outcome.primary is None:
        return "No way of sharing was tried, so there is no evidence on whether it helps."
    return {
        "helps": f"Sharing helps{task}.",
        "harms": f"Sharing harms{task or ' here'}.",
        "no_evidence": f"There is no evidence that sharing helps{task}.",
    }[outcome.verdict]


def whom(outcome: Outcome) -> str:
    """How the rows were split, and so what the result is about."""
    about, found = outcome.about, outcome.about.get("dependence")
    reason, columns = (found["reason"], list(found["columns"])) if found else (None, [])
    if outcome.split == "test":
        return f"The models were tested on {about['test']}, so this is about rows like those."
    if outcome.split == "time":
        time = shown(about["time"])
        lead = f"The target drifts with {time}, so models" if reason == "drift" else "Models"
        subjects = (
            "new subjects" if about["group"] or (found and found["is_grouped"]) else "these tasks"
        )
        return (
            f"{lead} were tested on later rows by {time}. This is about the future of {subjects}."
        )
    if about["group"] or reason == "subjects":
        name = shown(about["group"] or columns[0])
        text = f"Rows with the same {name} were never split, so this is about new ones of {name}."
    elif reason == "features":
        alike = f"the same {listed(columns, 4)}" if columns else "nearly the same features"
        text = (
            f"Rows with {alike} seem to be of one subject and were never split, so this is about "
            "new subjects."
        )
    elif found and reason == "copies":
        text = (
            f"Rows were split at random, and {counted(found['copies'], 'repeated row')} "
            "stayed with their originals. This is about further rows like these."
        )
    else:
        text = (
            "Rows were split at random, so this is about further rows of the same tasks and period."
        )
    if found and found["known"]:
        text += f" The test rows have known values of {listed(list(found['known']))}."
    if reason in ("subjects", "features"):
        text += " To ask about known subjects, pass --split random."
    return text


def size_of_effect(outcome: Outcome) -> str:
    test, evidence = outcome.primary, outcome.evidence
    if test is None:
        return ""
    metric, (gain, low, high) = evidence.metric, outcome.gain(test)
    if math.isnan(gain):
        return f"The test rows do not allow {metric.title} to be computed; choose another --metric."
    separate, sharing = evidence.score(BEST_SEPARATE), evidence.score(BEST_SHARING)
    text = (
        f"On rows held out for testing, {metric.title} is {number(sharing)} with sharing and "
        f"{number(separate)} without ({'higher' if metric.higher_is_better else 'lower'} is better)"
    )
    if test.note:
        return f"{text}; {test.note}."
    if gain < 0:
        low, high = -high, -low
    share = f", or {abs(gain) / separate:.1%}" if separate and not metric.higher_is_better else ""
    text += (
        f": a {'loss' if gain < 0 else 'gain'} of {number(abs(gain), 3)}{share} (95% interval "
        f"{number(low, 3)} to {number(high, 3)}, {state_p(test.p_value)})."
    )
    if outcome.verdict != "no_evidence":
        return text
    if test.p_value < ALPHA:
        return (
            f"{text} But sharing does not clearly beat drawing the tasks' averages together "
            f"({number(evidence.score(outcome.control))}), which uses no feature and would gain "
            "as much on shuffled targets."
        )
    smallest = number(test.detectable_difference, 2)
    return f"{text} The smallest gain that this much data would probably show is {smallest}."


def which_way(outcome: Outcome) -> str:
    if (name := outcome.simplest) is None:
        return ""
    ways, gain = outcome.ways.set_index("method"), gain_format(outcome)
    own, best = ways.loc[name], ways["gain"].idxmax()
    if len(ways) == 1:
        return f"The only way of sharing tried was {name}, which shares {own['shares']}."
    way, place = way_of(name, outcome.about), ways.index.get_loc(name)
    # That tasks need more than one model is shown only by a simpler way that fell behind.
    finding = way.finding if place or way.is_one_model else "the simplest way tried is enough"
    text = f"{finding[0].upper()}{finding[1:]}: {name} "
    if name == best:
        text += f"gains the most of the single ways of sharing, {gain(own['gain'])}."
    else:
        text += (
            f"gains {gain(own['gain'])}, which is not shown to be less than the "
            f"{gain(ways['gain'][best])} of the best single way, {best} "
            f"({state_p(own['p_value'])})."
        )
    return f"{text} Every simpler way is clearly behind the best." if place else text


def who_gains(outcome: Outcome) -> str:
    tasks, sizes, gain = outcome.tasks, outcome.sizes.dropna(subset="gain"), gain_format(outcome)
    if outcome.primary is None or len(tasks) < 2:
        return ""
    ahead, behind = (tasks["gain"] > 0).sum(), (tasks["gain"] < 0).sum()
    parts = [
        f"Sharing is ahead on {ahead} of {counted(len(tasks), 'task')} and behind on {behind}."
    ]
    if len(sizes) > 1:
        smallest, *_, largest = sizes.itertuples()
        parts.append(
            f"The gain is {gain(smallest.gain)} for tasks of up to "
            f"{counted(smallest.rows_to, 'row')}, and {gain(largest.gain)} for those of "
            f"{largest.rows_from:,} or more."
        )
    gaining, harmed = (tasks["task"][tasks["verdict"] == v].tolist() for v in ("gains", "harmed"))
    if gaining:
        parts.append(f"Tasks that clearly gain, most first: {listed(gaining, 3)}.")
    if harmed:
        parts.append(f"Tasks that are clearly harmed, most first: {listed(harmed[::-1], 3)}.")
    if not (gaining or harmed):
        parts.append("No single task shows a clear gain or harm.")
    if small := int((tasks["note"] == TOO_SMALL).sum()):
        parts.append(f"{counted(small, 'task')} {'is' if small == 1 else 'are'} {TOO_SMALL}.")
    return " ".join(parts)


def advice(outcome: Outcome) -> str:
    name, evidence = outcome.recommended, outcome.evidence
    text = (
        f"Use {method_name(name)}, the saved model, which is {method_summary(outcome, name)}. "
        "It was chosen by validation"
    )
    if not math.isnan(score := evidence.score(RECOMMENDED)):
        text += (
            f", and models chosen that way have a test {evidence.metric.title} of {number(score)}"
        )
    test = evidence.compare(RECOMMENDED, "mean")
    if name != "mean" and not outcome.clearly_better(test):
        text += (
            f". But that is not clearly better than each task's mean "
            f"({number(evidence.score('mean'))}), so the features may tell nothing"
        )
    return text + "."


def held_data(outcome: Outcome) -> str:
    holds = outcome.about["model"].get("holds", {}) if "model" in outcome.about else {}
    lines = [f"To predict, {file} holds {what}." for file, what in holds.items()]
    return " ".join([*lines, "Share it only as you would share the table."]) if lines else ""


def why_this_method(outcome: Outcome) -> str:
    """One sentence, if the recommendation seems to go against the verdict or the ranking."""
    name, evidence = outcome.recommended, outcome.evidence
    shares = outcome.about["methods"][name]["side"] == "sharing"
    if outcome.primary and outcome.verdict == "no_evidence" and shares:
        other = method_name(outcome.about["final_choices"][BEST_SEPARATE])
        return (
            "The model shares although no gain is proven, because the verdict needs proof and the "
            f"model is the best guess. The best separate method is {other}."
        )
    if outcome.verdict == ("harms" if shares else "helps"):
        other = outcome.about["final_choices"][BEST_SEPARATE if shares else BEST_SHARING]
        return (
            "This choice goes against the verdict, which comes from the test rows. To follow the "
            f"verdict, use {method_name(other)}."
        )
    ranked = ranking(outcome).query("side != 'control'")
    best = ranked["method"].iloc[0]
    if evidence.metric.sign * (evidence.score(name) - evidence.score(best)) > 0:
        return (
            f"{method_name(best)} happened to test better "
            f"({number(evidence.score(best))} against "
            f"{number(evidence.score(name))}), but the best of many test scores is partly luck."
        )
    return ""


def why_methods_differ(outcome: Outcome) -> str:
    """One sentence, if the tests of single methods seem to go against the verdict."""
    if outcome.primary is None:
        return ""
    methods, tests = outcome.about["methods"], outcome.comparisons
    sharing = [name for name in methods if methods[name]["side"] == "sharing"]
    tests = tests[tests["method"].isin(sharing) & (tests["versus"] == BEST_SEPARATE)]
    winners = {test.method: outcome.winner(test, test.p_holm) for test in tests.itertuples()}
    ahead = [name for name, winner in winners.items() if winner > 0]
    if outcome.verdict != "helps" and ahead:
        return (
            f"Taken alone, {ahead[0]} beats the separate procedure. But the verdict judges the "
            "method that validation chooses in each fold, which must also beat shrunk_mean."
        )
    if {"helps": 1, "harms": -1}.get(outcome.verdict) not in (None, *winners.values()):
        return (
            "No single method's test is as clear as the verdict's, because each is adjusted for "
            "the number of methods, while the verdict is one test, planned in advance."
        )
    return ""


def roles(outcome: Outcome) -> list[str]:
    lines, metric = [], outcome.evidence.metric
    for column, role in outcome.about["roles"].items():
        scores, frame = outcome.role_scores(column), outcome.comparisons
        names = {other: variant_name(column, other) for other in _ROLES} | {"output": RECOMMENDED}
        tests = frame[frame["method"].isin(names.values()) & frame["versus"].isin(names.values())]
        tests = tests[(tests["method"] == names[role]) | (tests["versus"] == names[role])]
        best_in_test = min(scores, key=lambda other: metric.sign * scores[other])
        clear = (tests["p_holm"] < ALPHA).all() and role == best_in_test
        values = ", ".join(f"{number(scores[other])} {_ROLES[other]}" for other in _ROLES)
        line = (
            f"{shown(column)} serves best {_ROLES[role]} in validation, which testing "
            f"{'confirms' if clear else 'does not confirm'}: {metric.title} {values}."
        )
        if role == "input":
            line += " The saved model does not read it; to get one that does, leave out --doubtful."
        lines.append(line)
    return lines


def ensemble(outcome: Outcome) -> str:
    if ENSEMBLE not in outcome.about:
        return ""
    about, evidence = outcome.about[ENSEMBLE], outcome.evidence
    gain, low, high = outcome.gain(evidence.compare(ENSEMBLE, RECOMMENDED))
    return (
        f"Selecting an ensemble from all candidates gives {evidence.metric.title} "
        f"{number(evidence.score(ENSEMBLE))} in testing; its gain over the recommended method is "
        f"{number(gain, 3)} (95% interval {number(low, 3)} to {number(high, 3)}). The one saved in "
        f"the folder {ENSEMBLE} has {len(about['members'])} of {about['library']} candidates."
    )


def transfer(pairs: Sequence[Mapping[str, Any]]) -> str:
    clear = [
        f"{shown(pair['helper'])} {pair['verdict']} {shown(pair['helped'])}"
        for pair in pairs
        if pair["verdict"] != "no_evidence"
    ]
    found = "; ".join(clear[:_PAIRS_NAMED]) or "no task clearly helps or harms another"
    more = f"; and {len(clear) - _PAIRS_NAMED} more" if len(clear) > _PAIRS_NAMED else ""
    return f"Of {counted(len(pairs), 'pair')} of tasks tested: {found}{more}."


def horizon(outcome: Outcome) -> str:
    if not (ahead := outcome.about.get("horizon")):
        return ""
    ends = " to ".join(dict.fromkeys(f"{ahead[end]:.4g}" for end in ("shortest", "longest")))
    return (
        f"The horizon tested is {ends} {ahead['unit']} of {shown(ahead['column'])} after the last "
        "training row. Further ahead, errors may well be larger."
    )


def time_limit(outcome: Outcome) -> str:
    if not (limit := outcome.about.get("time_limit")):
        return ""
    minutes = f"{limit['minutes']:g} minute{'' if limit['minutes'] == 1 else 's'}"
    cuts = [_SHORTCUTS[key].format(value) for key, value in limit["shortcuts"].items()]
    if limit["left_out"]:
        cuts.append(f"left out {', '.join(map(method_name, limit['left_out']))}")
    if not cuts:
        return f"Nothing had to be left out for the limit of {minutes}."
    return f"For the limit of {minutes}, this comparison {'; '.join(cuts)}."


def answer(outcome: Outcome) -> list[str]:
    """The paragraphs that follow the headline."""
    paragraphs = [
        whom(outcome),
        f"{size_of_effect(outcome)} {why_methods_differ(outcome)}",
        which_way(outcome),
        f"{advice(outcome)} {why_this_method(outcome)}",
        held_data(outcome),
        time_limit(outcome),
        horizon(outcome),
        who_gains(outcome),
        *roles(outcome),
        ensemble(outcome),
    ]
    return [paragraph.strip() for paragraph in paragraphs if paragraph.strip()]


def ranking(outcome: Outcome) -> pd.DataFrame:
    """The methods from best to worst in testing."""
    evidence, methods = outcome.evidence, outcome.about["methods"]
    frame = pd.DataFrame(
        {"method": name, "score": evidence.score(name), **methods[name]} for name in methods
    )
    return frame.sort_values("score", ascending=evidence.metric.sign > 0, kind="stable")


def protocol(outcome: Outcome) -> list[str]:
    about, budget = outcome.about, outcome.about["budget"]
    repeated = f", repeated {about['repeats']} times" if about["repeats"] > 1 else ""
    splitting = {
        "cross_validation": f"The rows were tested by {about['folds']}-fold cross-validation"
        f"{repeated}. Folds share training rows, so intervals come from the corrected resampled "
        "t test of Nadeau and Bengio.",
        "holdout": f"One row in {about['folds']} was held out for testing. Intervals cover the "
        "luck of those rows, but not that of the training rows.",
        "rolling_origin": f"The later rows by {shown(about['time'])} were tested in "
        f"{about['folds']} blocks, each by models trained on earlier rows only. Intervals come "
        "from a block bootstrap over time.",
        "test_file": f"Models were trained on all rows and tested on {shown(about['test'])}. "
        "Intervals cover the luck of those test rows, but not that of the training rows.",
    }[about["scheme"]]
    if about["group"]:
        which = "the training rows" if about["test"] else "the rows"
        splitting += f" No split of {which} divided a {shown(about['group'])}."
    weighing = "task" if about["equal_tasks"] else "row"
    counting = f"Every {weighing} counts the same in the overall {outcome.evidence.metric.title}."
    if about.get("weight"):
        weighted = (
            f"Rows were weighted by {shown(about['weight'])} in training, choosing and scoring."
        )
        counting = f"{weighted} {counting}" if about["equal_tasks"] else weighted
    lines = [
        splitting,
        counting,
        f"For validation, the training rows were cut into {budget['inner_folds']} parts. Each "
        f"method tried up to {budget['candidates']} settings on the first part. The best setting "
        "was then scored on each other part, after training without that part. Encoding, scaling "
        "and every choice used training rows only.",
        "For the verdict 'helps', the sharing procedure must beat the separate one. It must also "
        "beat shrunk_mean, which uses no feature and only draws the tasks' averages together.",
    ]
    if about["methods"].keys() & BLENDS:
        lines.append(
            "A blend is a weighted average of the sharing methods, or of the separate ones, with "
            "weights from validation. Each procedure takes its blend, unless one method has "
            "nearly all of the weight."
        )
    return [
        *lines,
        "The saved model was chosen by validation too, and trained on all rows. It need not be "
        "the method with the best test score, since the best of many test scores is partly luck.",
    ]
