import math

from biaslearn.selection import choose


def test_error_decides_and_loss_breaks_ties():
    assert choose([(0.2, 0.01), (0.1, 0.5), (0.1, 0.4)]) == 2


def test_equal_counts_tie_whatever_the_rounding():
    assert 0.1 + 0.2 > 0.3
    assert choose([(0.3, 0.5), (0.1 + 0.2, 0.4)]) == 1


def test_the_loss_alone_can_decide():
    assert choose([(0.2, 0.01), (0.1, 0.5)], "loss") == 0


def test_a_diverged_candidate_is_never_chosen():
    assert choose([(0.0, math.nan), (math.inf, math.inf), (0.9, 9.0)]) == 2
    assert choose([(0.0, math.nan)]) is None
    assert choose([]) is None
