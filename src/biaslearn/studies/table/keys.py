"""What a batch's key holds besides its settings: the data as parsed, and a learner's source.

The reader's source is left out, so an edit to it retrains only where it reads a table differently.
"""

import hashlib
from importlib.metadata import version
from pathlib import Path

import numpy as np
import pandas as pd

from biaslearn.data.problem import Problem
from biaslearn.digests import digest
from biaslearn.pipeline import fingerprint
from biaslearn.studies.table import READER
from biaslearn.studies.table.source import Source
from biaslearn.tabular.learners import Learner


def source_digest(learner: Learner, data: str) -> str:
    code = [fingerprint.of_class(cls, READER) for cls in learner.classes()]
    code += [fingerprint.of_file(Path(file), READER) for file in learner.files()]
    return digest(code, learner.identity(), version("scikit-learn"), data)


def data_digest(source: Source) -> str:
    problems = [source.problem(variant) for variant in source.variants]
    if source.test is not None:
        problems += [source.test_rows(source.final, variant)[0] for variant in source.variants]
    return digest(list(map(_problem_digest, problems)), source.main)


def _problem_digest(problem: Problem) -> str:
    features = problem.features
    arrays = [pd.util.hash_pandas_object(features), problem.groups, problem.times, problem.weights]
    arrays += [part for task in problem.tasks for part in (task.rows, task.targets)]
    return digest(
        [hashlib.sha256(np.asarray(a).tobytes()).hexdigest() for a in arrays if a is not None],
        [
            (n, str(t), list(map(str, getattr(t, "categories", ()))))
            for n, t in features.dtypes.items()
        ],
        [(task.name, task.kind, task.classes) for task in problem.tasks],
        (problem.wide, problem.groups is None, problem.times is None),
        ([target.is_count for target in problem.schema.targets], problem.schema.options.exposure),
    )
