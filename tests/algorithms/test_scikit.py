from sklearn.base import BaseEstimator

from biaslearn.algorithms.scikit import with_penalty


class Older(BaseEstimator):
    def __init__(self, C=1.0):
        self.C = C


class Newer(BaseEstimator):
    def __init__(self, alpha=1.0, C="deprecated"):
        self.alpha, self.C = alpha, C


def test_the_penalty_is_set_under_the_name_that_this_version_has():
    assert with_penalty(Older(), 4).get_params() == {"C": 0.25}
    assert with_penalty(Newer(), 4).get_params() == {"alpha": 4, "C": "deprecated"}
