"""Which tasks gain from sharing: each task by itself, and bands of tasks by their size."""

import numpy as np
import pandas as pd

from biaslearn.stats.adjust import adaptive_by_sign
from biaslearn.stats.result import ALPHA
from biaslearn.stats.shrinkage import moderated_errors, shrunk
from biaslearn.studies.table.evidence import BEST_SEPARATE, BEST_SHARING, PROCEDURES, Evidence

SIZE_COLUMNS = ("rows_from", "rows_to", "tasks", "gain", "ci_low", "ci_high")
_BANDS = 4
# With fewer tasks, the trend of the gain with a task's size is too uncertain to draw them towards.
_TASKS_FOR_A_TREND = 8
_Z_95 = 1.96


def _judged_tasks(evidence: Evidence) -> pd.DataFrame:
    """The `task` and its labelled `rows`, indexed by the task's number."""
    frame = pd.DataFrame(evidence.about["tasks"].items(), columns=["task", "rows"])
    return frame if (main := evidence.about["main"]) is None else frame.loc[[main]]


def tasks_table(evidence: Evidence) -> pd.DataFrame:
    """Each judged task under the procedures, with the largest shrunk gain first."""
    frame = _judged_tasks(evidence)
    for procedure in (one for one in PROCEDURES if one in evidence.totals):
        frame[procedure] = [evidence.score(procedure, task) for task in frame.index]
    if BEST_SHARING not in evidence.totals:
        return frame.reset_index(drop=True)
    tests = [evidence.compare_sharing(task) for task in frame.index]
    frame[["gain", "ci_low", "ci_high"]] = [evidence.gain(test) for test in tests]
    frame["p_value"] = [test.p_value for test in tests]
    frame["p_adjusted"] = adaptive_by_sign(frame["p_value"], frame["gain"])
    signs = np.sign(frame["gain"]).where(frame["p_adjusted"] < ALPHA, 0)
    frame["verdict"] = signs.map({1: "gains", 0: "no_evidence", -1: "harmed"})
    frame["note"] = [test.note for test in tests]
    frame = frame.join(_shrunk_gains(evidence, frame.dropna(subset="gain")))
    return frame.sort_values("shrunk_gain", ascending=False, kind="stable", ignore_index=True)


def _shrunk_gains(evidence: Evidence, tasks: pd.DataFrame) -> pd.DataFrame:
    """Each gain, drawn towards those of tasks of its size as far as its own rows leave doubt."""
    gains = tasks["gain"].to_numpy()
    errors, units = np.reshape([evidence.task_error(task) for task in tasks.index], (-1, 2)).T
    errors = moderated_errors(errors, units)
    if np.isfinite(errors).all():
        smallness = tasks["rows"].to_numpy() ** -0.5 if len(tasks) >= _TASKS_FOR_A_TREND else None
        gains, errors = shrunk(gains, errors, smallness)
    low, high = gains - _Z_95 * errors, gains + _Z_95 * errors
    return pd.DataFrame({"shrunk_gain": gains, "shrunk_low": low, "shrunk_high": high}, tasks.index)


def sizes_table(evidence: Evidence) -> pd.DataFrame:
    """The gain in bands that hold about equally many tasks, by the same test as the verdict's."""
    rows, bands = _judged_tasks(evidence)["rows"], []
    if BEST_SHARING in evidence.totals:
        # Tasks of one size have one rank, and so stay in one band.
        band_of = ((rows.rank() - 0.5) * _BANDS // len(rows)).astype(int)
        for _, band in rows.groupby(band_of):
            test = evidence.compare(BEST_SHARING, BEST_SEPARATE, band.index.tolist())
            bands.append((band.min(), band.max(), len(band), *evidence.gain(test)))
    return pd.DataFrame(bands, columns=SIZE_COLUMNS)
