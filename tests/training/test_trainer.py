from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from small_tasks import KERNELS, NETWORK, example_scores, finite_differences, mean_loss, trial

from biaslearn import methods
from biaslearn.data.tasks import Loss, Task
from biaslearn.selection import choose
from biaslearn.training.network import Network
from biaslearn.training.runs import Run, Schedule
from biaslearn.training.slots import batch_width

SEPARATE, MANIFOLD = methods.get("separate"), methods.get("affine_manifold")
SETTINGS = {"d": 5, "lambda": 0.01, "deviation": 0.1}


@pytest.fixture(params=KERNELS)
def schedule(request):
    return Schedule(max_epochs=200, patience=40, batch_width=4, kernel=request.param)


def assert_same(first, second):
    assert_array_equal(first.weights, second.weights)
    assert (first.score, first.epochs, first.status) == (second.score, second.epochs, second.status)


@pytest.mark.parametrize("decay", [0, 0.05])
def test_the_loop_is_adam_on_the_mean_loss(schedule, decay):
    one = trial({})
    weights = NETWORK.random_weights(np.random.default_rng(one.seed), 3)
    first = second = 0
    for epoch in range(1, 6):
        slope = finite_differences(
            lambda w: mean_loss(NETWORK, w, one.train) + decay * np.sum(w**2) / 3, weights
        )
        first, second = 0.9 * first + 0.1 * slope, 0.999 * second + 0.001 * slope**2
        weights -= 0.03 * first / (1 - 0.9**epoch) / (np.sqrt(second / (1 - 0.999**epoch)) + 1e-8)
    short = replace(schedule, max_epochs=5, check_every=5, weight_decay=decay)
    assert_allclose(SEPARATE.fit(NETWORK, [one], short)[0].weights, weights, atol=2e-4)


def test_the_loop_can_be_gradient_descent_with_momentum_on_logistic_units(schedule):
    one, network = trial({}), replace(NETWORK, activation="logistic", start_scale=3)
    weights, velocity = 3 * NETWORK.random_weights(np.random.default_rng(one.seed), 3), 0
    for _ in range(5):
        slope = finite_differences(lambda w: mean_loss(network, w, one.train), weights)
        velocity = 0.7 * velocity + slope
        weights -= 5 * velocity
    short = replace(schedule, max_epochs=5, check_every=5)
    short = replace(short, optimiser="momentum", momentum=0.7, learning_rate=5)
    assert_allclose(SEPARATE.fit(network, [one], short)[0].weights, weights, atol=2e-5)


def test_a_run_is_exactly_the_same_whatever_its_neighbours(schedule):
    trials = [trial(SETTINGS, seed) for seed in range(9)]
    together = MANIFOLD.fit(NETWORK, trials, schedule)
    assert len({fit.epochs for fit in together}) > 2, "slots must be refilled at different times"
    for fit, again in zip(
        together, MANIFOLD.fit(NETWORK, trials[::-1], schedule)[::-1], strict=True
    ):
        assert_same(fit, again)
    assert_same(together[6], MANIFOLD.fit(NETWORK, [trials[6]], schedule)[0])


def test_a_batched_run_equals_the_run_alone_over_a_few_steps(schedule):
    trials, short = [trial(SETTINGS, seed) for seed in range(3)], replace(schedule, max_epochs=10)
    alone = MANIFOLD.fit(NETWORK, trials[2:], replace(short, batch_width=1))
    assert_allclose(MANIFOLD.fit(NETWORK, trials, short)[2].weights, alone[0].weights, atol=1e-4)


def test_values_under_a_mask_change_nothing(schedule):
    def masked(tasks, filler):
        inputs = tasks[0].inputs.copy()
        inputs[::3] = filler
        hidden = np.arange(len(inputs)) % 3 == 0
        return [Task(inputs, np.where(hidden, np.nan, task.targets)) for task in tasks]

    one = trial({})
    trials = [
        replace(one, train=masked(one.train, x), validation=masked(one.validation, x))
        for x in (0, 1e6)
    ]
    assert_same(*SEPARATE.fit(NETWORK, trials, schedule))


def test_the_kept_weights_are_those_of_the_best_check(schedule):
    one = trial({}, seed=3)
    fit = SEPARATE.fit(NETWORK, [one], replace(schedule, max_epochs=2000))[0]
    assert (fit.status, fit.epochs) == ("stopped", fit.best_epoch + schedule.patience)
    pairs = zip(fit.weights, one.validation, strict=True)
    scores = np.array([example_scores(NETWORK, *pair) for pair in pairs]).mean(axis=2)
    assert_allclose(np.c_[fit.error, fit.loss], scores, atol=1e-5)
    assert_allclose(fit.score, scores.mean(axis=0), atol=1e-5)

    # One check at the very end gives the score that the run had at that epoch.
    epochs = range(10, fit.epochs + 1, 10)
    at_each = [
        SEPARATE.fit(NETWORK, [one], replace(schedule, max_epochs=n, check_every=n))[0]
        for n in epochs
    ]
    assert epochs[choose([each.score for each in at_each])] == fit.best_epoch
    assert at_each[0].status == "capped"


def test_a_diverged_run_is_recorded_never_chosen_and_harms_no_other(schedule):
    trials = [trial(SETTINGS, seed) for seed in range(6)]
    broken = [trial(SETTINGS | {"lambda": 1e38, "deviation": 1e6}), *trials]
    fits = MANIFOLD.fit(NETWORK, broken, schedule)
    assert (fits[0].status, fits[0].epochs) == ("diverged", schedule.check_every)
    assert choose([fits[0].score]) is None
    assert choose([fit.score for fit in fits]) > 0
    for fit, clean in zip(fits[1:], MANIFOLD.fit(NETWORK, trials, schedule), strict=True):
        assert_same(fit, clean)


def test_a_task_of_weight_zero_neither_trains_nor_stops(schedule):
    one = trial({}, task_weights=[1, 0, 0], stop_weights=[1, 0, 0])
    fit = SEPARATE.fit(NETWORK, [one], schedule)[0]
    start = NETWORK.random_weights(np.random.default_rng(one.seed), 3)
    assert_allclose(fit.weights[1:], start[1:], atol=1e-7)
    assert fit.score == (fit.error[0], fit.loss[0])


def test_tasks_that_stop_apart_equal_tasks_trained_apart(schedule):
    class Apart(type(SEPARATE)):
        stops_tasks_apart = True

    one, schedule = trial({}, seed=3), replace(schedule, criterion="loss", patience=20)
    start = NETWORK.random_weights(np.random.default_rng(0), 3)
    together = Run(one.train, one.validation, {"private": start}, task_weights=[1, 1, 1])
    alone = [Run([one.train[i]], [one.validation[i]], {"private": start[[i]]}) for i in range(3)]
    fits = SEPARATE.train(NETWORK, alone, schedule)
    assert len({fit.best_epoch for fit in fits}) > 1
    found = Apart().train(NETWORK, [together], schedule)[0]
    assert_allclose(found.loss, [fit.loss[0] for fit in fits], atol=2e-3)


def test_a_batch_narrows_to_fit_the_memory_allowed():
    task = Task(np.zeros((10_000, 4)), np.zeros(10_000))
    run = Run([task], [task], {"private": np.zeros((1, NETWORK.n_parameters))})
    limits = (0, 10_000, 100, 1)
    widths = [batch_width(NETWORK, run, Schedule(batch_width=256, memory_mb=m)) for m in limits]
    assert widths == [256, 256, 16, 1]


@pytest.mark.parametrize(
    ("task", "cause"),
    [
        (Task(np.zeros((5, 3)), np.zeros(5)), "4 inputs"),
        (Task(np.zeros((5, 4)), np.zeros(6)), "targets"),
        (Task(np.full((5, 4), np.nan), np.zeros(5)), "finite"),
        (Task(np.zeros((5, 4)), np.full(5, 3), Loss.SOFTMAX, 3), "between 0 and 2"),
        (Task(np.zeros((5, 4)), np.zeros(5), Loss.SOFTMAX, 9), "9 classes"),
    ],
)
def test_tasks_that_do_not_fit_the_network_are_refused(task, cause):
    with pytest.raises(ValueError, match=cause):
        SEPARATE.fit(Network(4, (), 3), [replace(trial({}), train=[task] * 3)], Schedule())


def test_weights_of_the_wrong_shape_are_refused(schedule):
    class Short(type(SEPARATE)):
        def weights(self, learned, fixed):
            return learned["private"][:, :-1]

    with pytest.raises(ValueError, match=r"Short.weights gives \(3, 25\)"):
        Short().fit(NETWORK, [trial({})], schedule)
