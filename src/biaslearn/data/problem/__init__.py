"""From a table and the user's options to tasks, features and targets."""

from biaslearn.data.options import ProblemOptions
from biaslearn.data.problem.building import (
    Problem,
    build_problem,
    labelled_like,
    read_problem,
    training_table,
)
from biaslearn.data.problem.schema import Schema
from biaslearn.data.problem.summary import summarise
from biaslearn.data.problem.targets import TaskLabels

__all__ = [
    "Problem",
    "ProblemOptions",
    "Schema",
    "TaskLabels",
    "build_problem",
    "labelled_like",
    "read_problem",
    "summarise",
    "training_table",
]
