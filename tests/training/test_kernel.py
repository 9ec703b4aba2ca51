"""The fused kernel, pure JAX and NumPy give the same values and gradients."""

import signal
from dataclasses import replace
from functools import partial

import jax
import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from small_tasks import (
    INSTRUCTION_SETS,
    NETWORK,
    example_scores,
    finite_differences,
    gradient_in_training,
    needs_kernel,
    trial,
)

from biaslearn import methods
from biaslearn.data.tasks import Loss, Task
from biaslearn.training.network import Network
from biaslearn.training.packing import pack
from biaslearn.training.paths import INSTRUCTIONS_VARIABLE
from biaslearn.training.reference import ReferenceNets
from biaslearn.training.runs import Run, Schedule

pytestmark = needs_kernel
SEPARATE, SHARED = methods.get("separate"), methods.get("shared_layers")


@pytest.fixture(params=INSTRUCTION_SETS)
def each_instruction_set(request, monkeypatch):
    monkeypatch.setenv(INSTRUCTIONS_VARIABLE, request.param)


def random_case(seed, n_inputs, hidden, tasks, spread, missing, shared=False, activation="tanh"):
    rng = np.random.default_rng(seed)
    n_outputs = 4 if any(loss == Loss.SOFTMAX for _, loss in tasks) else 1
    network = Network(n_inputs, tuple(hidden), n_outputs, activation)
    common = rng.normal(size=(tasks[0][0], n_inputs))
    made = []
    for rows, loss in tasks:
        inputs = common if shared else rng.normal(size=(rows, n_inputs))
        classes = int(rng.integers(2, 5)) if loss == Loss.SOFTMAX else 2
        count = len(inputs)
        targets = (
            rng.normal(size=count) if loss == Loss.SQUARED else rng.integers(0, classes, count)
        )
        targets = np.where(rng.random(count) < missing, np.nan, targets)
        made.append(Task(inputs, targets, loss, classes))
    return network, made, (spread * network.random_weights(rng, len(made))).astype(np.float32)


def in_the_kernel(network, tasks, weights):
    """Each task's mean (error, loss), and the gradient of its mean loss."""
    run = Run(tasks, tasks, {"private": weights}, task_weights=[1] * len(tasks))
    [unchanged] = SEPARATE.train(network, [run], Schedule(0, 1, 1, 1, kernel="fused"))
    gradient = gradient_in_training(SEPARATE, network, run)["private"]
    return np.c_[unchanged.error, unchanged.loss], gradient


def in_pure_jax(network, tasks, weights):
    nets = ReferenceNets.for_tasks(network, tasks)
    packed = pack([tasks], network.n_inputs, network.n_outputs)
    scales = (1 / np.maximum(packed.labelled, 1)).astype(np.float32)

    @partial(jax.jit, compiler_options={"xla_cpu_use_fusion_emitters": False})  # compiles sooner
    def both(weights, pool, spans):
        examples = nets.examples(pool, spans)
        return nets.score(weights, scales, examples), nets.gradient(weights, scales, examples)

    scores, gradient = both(weights[None], packed.pool, packed.spans)
    return np.array(scores[0]), np.array(gradient[0])


cases = st.builds(
    random_case,
    seed=st.integers(0, 2**32),
    n_inputs=st.integers(1, 20),
    hidden=st.lists(st.integers(1, 13), max_size=4),
    tasks=st.lists(st.tuples(st.integers(1, 200), st.sampled_from(Loss)), min_size=1, max_size=3),
    # At 30 nearly every unit is saturated.
    spread=st.sampled_from([1, 4, 30]),
    missing=st.sampled_from([0, 0.3, 1]),
    shared=st.booleans(),
    activation=st.sampled_from(["tanh", "logistic"]),
)


@settings(max_examples=14)
@given(cases)
@example(random_case(0, 14, [2, 5], [(300, loss) for loss in Loss], 4, 0.3))
@example(random_case(1, 3, [4], [(900, Loss.SQUARED), (3, Loss.LOGISTIC), (0, Loss.SQUARED)], 1, 0))
@example(random_case(2, 5, [6, 3], [(50, Loss.SIGMOID_SQUARED), (50, Loss.SOFTMAX)], 30, 0, True))
# Pure JAX takes these in blocks: long tasks in pieces, and many short ones with a block left over.
@example(random_case(4, 3, [4], [(5000, Loss.SQUARED), (5000, Loss.LOGISTIC)], 1, 0.3, True))
@example(random_case(5, 3, [4], [(300, Loss.LOGISTIC)] * 30, 1, 0.3, True))
def test_fused_kernel_equals_pure_jax(case):
    network, _, weights = case
    expected, slopes = in_pure_jax(*case)
    # The kernel's tanh is within 2e-6, and each layer of large weights magnifies that.
    tolerance = 1e-5 * max(1, np.abs(weights).max()) ** min(network.n_layers, 2)
    for name in INSTRUCTION_SETS:
        with pytest.MonkeyPatch.context() as patch:
            patch.setenv(INSTRUCTIONS_VARIABLE, name)
            scores, gradient = in_the_kernel(*case)
        assert_allclose(scores, expected, rtol=tolerance, atol=tolerance)
        assert_allclose(gradient, slopes, atol=10 * tolerance * max(1, np.abs(slopes).max()))


@pytest.mark.parametrize("activation", ["tanh", "logistic"])
@pytest.mark.parametrize("loss", list(Loss))
def test_fused_kernel_equals_numpy_for_every_tile_size(loss, activation, each_instruction_set):
    sizes = [1, 8, 9, 16, 17, 21, 27, 33, 48, 50, 70, 90, 100, 113, 300]
    case = random_case(3, 3, [3, 2], [(n, loss) for n in sizes], 2, 0, activation=activation)
    network, tasks, weights = case
    for task, row, score, slope in zip(tasks, weights, *in_the_kernel(*case), strict=True):
        assert_allclose(score, np.mean(example_scores(network, row, task), axis=1), atol=2e-5)
        expected = finite_differences(
            lambda w, t=task: example_scores(network, w, t)[1].mean(), row
        )
        assert_allclose(slope, expected, atol=5e-5)


@pytest.mark.parametrize("activation", ["tanh", "logistic"])
@pytest.mark.parametrize("layers", [1, 2, 3])
def test_a_shared_layer_computed_once_has_the_sum_of_the_tasks_gradients(
    layers, activation, each_instruction_set
):
    """More tasks than go in one group, of all kinds, one of no weight and one with other inputs."""
    kinds = [(130, loss) for loss in Loss] * 3
    network, tasks, weights = random_case(6, 5, [3, 4], kinds, 2, 0.2, True, activation)
    tasks[10] = replace(tasks[10], inputs=tasks[10].inputs[::-1])
    is_shared, shares = network.layer_of < layers, np.r_[1, 0, np.linspace(0.5, 2, 10)]
    learned = {"shared": weights[0], "private": weights}
    run = Run(tasks, tasks, learned, {"is_shared": is_shared}, shares)
    assert SHARED.common_layers(network, run.fixed) == layers

    scores, apart = in_the_kernel(network, tasks, np.where(is_shared, weights[0], weights))
    found = gradient_in_training(SHARED, network, run)
    assert_allclose(found["shared"], is_shared * (shares @ apart), atol=1e-5)
    assert_allclose(found["private"], ~is_shared * shares[:, None] * apart, atol=1e-5)
    [unchanged] = SHARED.train(network, [run], Schedule(0, 1, 1, 1))
    assert_array_equal(np.c_[unchanged.error, unchanged.loss], scores)


def test_a_subclass_with_its_own_weights_has_no_common_layers():
    class Offset(type(SHARED)):
        def weights(self, learned, fixed):
            return super().weights(learned, fixed) + learned["private"]

    assert Offset().common_layers(NETWORK, {"is_shared": NETWORK.layer_of < 2}) == 0


def test_tanh_is_accurate_and_saturates_exactly(each_instruction_set):
    network, points = Network(1, (1,)), np.r_[np.linspace(-9, 9, 2001), 1e30, -1e30]
    tasks = [Task(np.array([[x]]), np.array([-1.0]), Loss.SQUARED) for x in points]
    _, gradient = in_the_kernel(network, tasks, np.tile(np.float32([1, 0, 0, 0]), (2003, 1)))
    tanh = gradient[:, 2] / 2  # the output is 0, and its residual 1
    assert_allclose(tanh, np.tanh(points), atol=2e-6)
    assert np.all(np.abs(tanh[np.abs(points) > 7.1]) == 1)


@pytest.mark.parametrize(
    ("name", "activation", "optimiser", "rate"),
    [
        ("shared_layers", "logistic", "adam", 0.03),
        ("affine_manifold", "tanh", "momentum", 0.5),
        ("family_discovery", "logistic", "momentum", 1),
        ("manifold_stopped_apart", "tanh", "adam", 0.1),
    ],
)
def test_whole_runs_equal_those_of_pure_jax(name, activation, optimiser, rate, monkeypatch):
    method, network = methods.get(name), replace(NETWORK, activation=activation, start_scale=2)
    candidate, start = method.candidates(method.grid, network, 3)[1], np.random.default_rng(0)
    stop_weights = [None, [2, 1, 0], None]
    runs = [
        trial({}, seed, stop_weights=stop).run(*method.start(start, network, 3, candidate))
        for seed, stop in enumerate(stop_weights)
    ]
    schedule = Schedule(rate, 30, 6, 2, weight_decay=1e-4, batch_width=1, optimiser=optimiser)
    expected = method.train(network, runs, replace(schedule, kernel="jax"))
    for instructions in INSTRUCTION_SETS:
        monkeypatch.setenv(INSTRUCTIONS_VARIABLE, instructions)
        for fit, wanted in zip(method.train(network, runs, schedule), expected, strict=True):
            for field in ("status", "best_epoch", "epochs"):
                assert getattr(fit, field) == getattr(wanted, field)
            for field in ("weights", "learned", "error", "loss", "score"):
                pair = getattr(fit, field), getattr(wanted, field)
                jax.tree.map(partial(assert_allclose, atol=2e-3), *pair)


def test_a_signal_interrupts_a_long_run():
    def interrupt(*_):
        raise KeyboardInterrupt

    SEPARATE.fit(NETWORK, [trial({})], Schedule(max_epochs=10))  # traced before the clock starts
    previous = signal.signal(signal.SIGVTALRM, interrupt)
    signal.setitimer(signal.ITIMER_VIRTUAL, 0.1)
    try:
        with pytest.raises(KeyboardInterrupt):
            SEPARATE.fit(NETWORK, [trial({})], Schedule(0.01, 10**10, 10**10, 10**10))
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        signal.signal(signal.SIGVTALRM, previous)
    assert np.float32(1e-38) / np.float32(100) > 0, "denormal numbers are still being flushed"
