"""The fused kernel, pure JAX and NumPy give the same values and gradients."""

import os
import subprocess
import sys
from functools import partial

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from small_tasks import example_scores, finite_differences, needs_kernel

from biaslearn.data.tasks import Loss, Task
from biaslearn.training.fused import FusedNets
from biaslearn.training.network import Network
from biaslearn.training.packing import pack
from biaslearn.training.paths import instruction_set
from biaslearn.training.reference import ReferenceNets
from biaslearn.training.rewriting import with_fused_products, without_repeats

pytestmark = needs_kernel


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


def evaluate(kind, network, tasks, weights):
    """Each task's mean (error, loss), and the gradient of its mean loss."""
    nets, packed = (
        kind.for_tasks(network, tasks),
        pack([tasks], network.n_inputs, network.n_outputs),
    )
    scales = (1 / np.maximum(packed.labelled, 1)).astype(np.float32)

    def both(weights, description, pool, spans):
        examples = nets.examples(description, pool, spans)
        return nets.score(weights, scales, examples), nets.gradient(weights, scales, examples)

    arguments = (weights[None], nets.describe(network), packed.pool, packed.spans)
    compiled = jax.jit(both, compiler_options=FusedNets.compiler_options)
    scores, gradient = compiled(*arguments)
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
    (scores, gradient), (expected, slopes) = (
        evaluate(k, *case) for k in (FusedNets, ReferenceNets)
    )
    # The kernel's tanh is within 2e-6, and each layer of large weights magnifies that.
    tolerance = 1e-5 * max(1, np.abs(weights).max()) ** min(network.n_layers, 2)
    assert_allclose(scores, expected, rtol=tolerance, atol=tolerance)
    assert_allclose(gradient, slopes, atol=10 * tolerance * max(1, np.abs(slopes).max()))


@pytest.mark.parametrize("loss", list(Loss))
def test_fused_kernel_equals_numpy_for_every_tile_size(loss):
    sizes = [1, 8, 9, 17, 30, 33, 48, 50, 57, 70, 100, 113, 300]
    network, tasks, weights = random_case(3, 3, [3, 2], [(n, loss) for n in sizes], 2, 0)
    scores, gradient = evaluate(FusedNets, network, tasks, weights)
    for task, row, score, slope in zip(tasks, weights, scores, gradient, strict=True):
        assert_allclose(score, np.mean(example_scores(network, row, task), axis=1), atol=2e-5)
        expected = finite_differences(
            lambda w, t=task: example_scores(network, w, t)[1].mean(), row
        )
        assert_allclose(slope, expected, atol=5e-5)


def test_tanh_is_accurate_and_saturates_exactly():
    network, points = Network(1, (1,)), np.r_[np.linspace(-9, 9, 401), 1e30, -1e30]
    tasks = [Task(np.array([[x]]), np.array([-1.0]), Loss.SQUARED) for x in points]
    _, gradient = evaluate(FusedNets, network, tasks, np.tile(np.float32([1, 0, 0, 0]), (403, 1)))
    tanh = gradient[:, 2] / 2  # the output is 0 and misses by 1
    assert_allclose(tanh, np.tanh(points), atol=2e-6)
    assert np.all(np.abs(tanh[np.abs(points) > 7.1]) == 1)


@given(st.integers(1, 7), st.integers(1, 30), st.integers(1, 60))
@settings(max_examples=12)
@example(3, 31, 50)
def test_fused_products_and_their_gradients_equal_xlas(rows, depth, columns):
    FusedNets.for_tasks(Network(1, ()), [])
    rng = np.random.default_rng(rows)
    a, b = (np.float32(rng.normal(size=(2, *s))) for s in ((rows, depth), (depth, columns)))
    function = jax.vmap(jax.value_and_grad(lambda a, b: jnp.sin(a @ b).sum(), argnums=(0, 1)))
    fused = with_fused_products(function)
    assert "biaslearn_product" in str(jax.make_jaxpr(fused)(a, b))
    quick = partial(jax.jit, compiler_options=FusedNets.compiler_options)
    jax.tree.map(partial(assert_allclose, atol=3e-4), quick(fused)(a, b), quick(function)(a, b))


def test_a_repeated_product_is_differentiated_once():
    def cost(a):
        return jnp.sum(a @ a.T) + jnp.sum((a @ a.T) ** 2)

    a = np.float32([[1, 2], [3, -1]])
    plain, once = jax.grad(cost), jax.grad(without_repeats(cost))
    counts = [str(jax.make_jaxpr(f)(a)).count("dot_general") for f in (plain, once)]
    assert counts == [6, 3]
    assert_allclose(once(a), plain(a))


@pytest.mark.parametrize("size", [0, 1, 8, 13])
def test_fused_adam_equals_pure_jax(size):
    FusedNets.for_tasks(Network(1, ()), [])
    rng = np.random.default_rng(size)
    gradient, *state = (np.float32(rng.random((2, size))) for _ in range(4))
    numbers = np.float32([[0.03, 2, 0.9, 0.999, 1e-8], [0.1, 1, 0.9, 0.999, 1e-8]])
    arguments = (numbers, {"x": gradient}, {"x": tuple(state)})
    found, expected = jax.jit(FusedNets.adam)(*arguments), ReferenceNets.adam(*arguments)
    assert_allclose(found["x"], expected["x"], atol=1e-6)


@pytest.mark.skipif(
    instruction_set() != "avx2", reason="the portable kernel is the one just tested"
)
def test_the_portable_instruction_set_passes_too():
    environment = os.environ | {"BIASLEARN_INSTRUCTIONS": "portable"}
    command = [sys.executable, "-m", "pytest", "-q", __file__, "-p", "no:cacheprovider"]
    command += ["-k", "numpy or tanh or products or adam or portable"]
    done = subprocess.run(command, env=environment, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stdout
    assert "1 skipped" in done.stdout, "the variable did not select the portable kernel"
