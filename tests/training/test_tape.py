"""A method's map and penalty give the same values and gradients on a tape as in JAX."""

from dataclasses import replace

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from small_tasks import (
    INSTRUCTION_SETS,
    NETWORK,
    gradient_in_training,
    needs_kernel,
    task_set,
    trial,
    without_examples,
)

from biaslearn import methods
from biaslearn.methods.base import Method
from biaslearn.training import fused
from biaslearn.training.network import Network
from biaslearn.training.paths import INSTRUCTIONS_VARIABLE
from biaslearn.training.rewriting import without_repeats
from biaslearn.training.runs import Run, Schedule

pytestmark = needs_kernel
RNG = np.random.default_rng(0)
A, B, C = (np.float32(RNG.normal(size=shape)) for shape in ((5, 19), (19,), (2, 5, 19)))
FIXED = {"mask": B > 0, "group": np.array([0, 1, 1, 0, 1]), "number": 0.3}


def each_instruction_set():
    for name in INSTRUCTION_SETS:
        with pytest.MonkeyPatch.context() as patch:
            patch.setenv(INSTRUCTIONS_VARIABLE, name)
            yield


def calls_python(method, network, run):
    return fused.trace(method, network, run, Schedule()).in_python


def assert_same_as_jax(function, learned, in_python=False):
    """The function's values are one net's weights, and the sum of their squares is the penalty."""

    class Wrapped(Method):
        def weights(self, learned, fixed):
            return jnp.pad(function(**learned, fixed=fixed).reshape(1, -1), [(0, 0), (0, 2)])

        def penalty(self, learned, fixed):
            return jnp.sum(self.weights(learned, fixed) ** 2)

    method = Wrapped()
    values, slopes = jax.jit(
        lambda *both: (method.weights(*both), jax.grad(method.penalty)(*both)),
        compiler_options={"xla_cpu_use_fusion_emitters": False},
    )(learned, FIXED)
    network = Network(values.size - 1, ())
    tasks = [replace(task_set(0, 0)[0], inputs=np.zeros((0, network.n_inputs)))]
    run = Run(tasks, tasks, learned, FIXED)
    assert calls_python(method, network, run) == in_python
    for _ in each_instruction_set():
        [unchanged] = method.train(network, [run], Schedule(0, 1, 1, 1))
        assert_allclose(unchanged.weights, values, rtol=1e-5, atol=1e-5)
        for name, found in gradient_in_training(method, network, run).items():
            scale = np.abs(slopes[name]).max(initial=1)
            assert_allclose(found, slopes[name], atol=2e-5 * scale, err_msg=name)


ON_A_TAPE = {
    "arithmetic": lambda a, b, c, fixed: (a - b[None]) * fixed["number"] / (2 + c[0] ** 2) - a**3,
    "powers": lambda a, b, c, fixed: (1 + a**2) ** -2 + (1 + a**2) ** 0.3 + (a / 2) ** 5 + a**0,
    "roots": lambda a, b, c, fixed: jnp.linalg.norm(c, axis=0) + jax.lax.rsqrt(1 + jnp.square(a)),
    "curves": lambda a, b, c, fixed: (
        jnp.tanh(a) + jax.nn.sigmoid(c[1]) + jnp.log(2 + jnp.exp(-a * a))
    ),
    "kinks": lambda a, b, c, fixed: jnp.abs(a) * jnp.sign(c[0]) + jnp.clip(c[1], -0.5, 0.5),
    "relu": lambda a, b, c, fixed: jax.nn.relu(a) + jax.nn.softplus(c[0]),
    "masks": lambda a, b, c, fixed: jnp.where(~fixed["mask"] | (b <= 1) & (b != 0), b, a[2] >= 0),
    "one_hot": lambda a, b, c, fixed: jax.nn.one_hot(fixed["group"], 2) @ c[:, 0] + jnp.eye(5) @ a,
    "softmax": lambda a, b, c, fixed: jax.nn.softmax(a, axis=1) + jax.nn.softmax(c, axis=0)[0],
    "slices": lambda a, b, c, fixed: a[1:4, 2::3] * c[1, :3, :6][::-1] + a[-1, -1],
    "joins": lambda a, b, c, fixed: jnp.concatenate([a[:, :1], a[:, :0], c[0], a[:, 7:9]], axis=1),
    "stacks": lambda a, b, c, fixed: jnp.stack([a, jnp.tile(b, (5, 1))], axis=2),
    "layers": lambda a, b, c, fixed: Network(3, (2,)).layers(a)[0].swapaxes(1, 2),
    "sums": lambda a, b, c, fixed: c.sum(axis=(0, 2)) + a.mean(axis=1) + c.sum() + a.std(),
    "vectors": lambda a, b, c, fixed: jnp.outer(a @ b, a[:, 0] @ c[1]) + b @ b,
    "batches": lambda a, b, c, fixed: jnp.einsum("pik,pjk->jpi", c, c**2),
    "five_axes": lambda a, b, c, fixed: c[..., :12].reshape(2, 5, 2, 3, 2).transpose(4, 1, 3, 0, 2),
    "rows": lambda a, b, c, fixed: c[fixed["group"]] + a[fixed["group"] - 1][None],
    "columns": lambda a, b, c, fixed: c[:, :, np.array([[3, 3], [0, -1]])] * b[np.array([1])].sum(),
    "pairs": lambda a, b, c, fixed: c[fixed["group"], np.arange(5)] + a,
    "scatter": lambda a, b, c, fixed: c[:, 0].at[fixed["group"]].add(a),
    "stopped": lambda a, b, c, fixed: a * jax.lax.stop_gradient(c[0]),
}
IN_PYTHON = {
    "sorting": lambda a, b, c, fixed: jnp.sort(jnp.sin(a), axis=1),
    "whole_numbers": lambda a, b, c, fixed: a * (3 * a).astype(int),
}


@pytest.mark.parametrize("name", ON_A_TAPE | IN_PYTHON)
def test_a_function_and_its_gradient_equal_jaxs(name):
    function = (ON_A_TAPE | IN_PYTHON)[name]
    assert_same_as_jax(function, {"a": A, "b": B, "c": C}, in_python=name in IN_PYTHON)


@given(st.integers(1, 14), st.integers(0, 40), st.integers(1, 70))
@example(3, 31, 50)
@example(11, 0, 3)
def test_products_and_their_gradients_equal_numpys(rows, depth, columns):
    rng = np.random.default_rng(rows)
    a, b = (np.float32(rng.normal(size=shape)) for shape in ((rows, depth), (depth, columns)))

    class Product(type(methods.get("separate"))):
        def penalty(self, learned, fixed):
            return jnp.sum((learned["a"] @ learned["b"]) ** 2) / 2

    tasks = without_examples(task_set(0, 1, n_tasks=1))
    run = Run(tasks, tasks, {"a": a, "b": b, "private": np.zeros((1, NETWORK.n_parameters))})
    for _ in each_instruction_set():
        found = gradient_in_training(Product(), NETWORK, run)
        assert_allclose(found["a"], a @ b @ b.T, atol=1e-3)
        assert_allclose(found["b"], a.T @ a @ b, atol=1e-3)


@pytest.mark.parametrize("name", [name for name in methods.BUILT_IN if name != "mmoe"])
def test_every_method_fits_on_a_tape_and_has_jaxs_gradient(name):
    method, network, tasks = methods.get(name), Network(4, (4, 4)), task_set(0, 30, n_tasks=6)
    settings = method.candidates(method.grid, network, 6)[1:2] or [{}]
    network = method.network(network, 6, settings[0])
    learned, fixed = method.start(np.random.default_rng(0), network, 6, settings[0])
    run = Run(tasks, tasks, learned, fixed)
    assert not calls_python(method, network, run)

    if method.overrides("objective"):
        return  # test_hooks.py has its gradient

    def pulled_back(learned, fixed, net_gradient):
        weights = method.weights(learned, fixed)
        net_gradient = method.combine(net_gradient, learned, fixed)
        return jnp.sum(weights * net_gradient) + method.penalty(learned, fixed)

    apart = Run(tasks, tasks, {"private": np.array(jax.jit(method.weights)(learned, fixed))})
    net_gradient = gradient_in_training(methods.get("separate"), network, apart)["private"]
    expected = jax.jit(jax.grad(pulled_back))(learned, fixed, net_gradient)
    for array, found in gradient_in_training(method, network, run).items():
        assert_allclose(found, expected[array], atol=1e-6)


def test_a_method_that_calls_python_trains_as_it_would_on_a_tape():
    class Unusual(type(methods.get("separate"))):
        def weights(self, learned, fixed):
            return learned["private"] + 0 * jnp.sin(learned["private"])

    trials, schedule = [trial({}, seed) for seed in range(2)], Schedule(max_epochs=30)
    fits = [each.fit(NETWORK, trials, schedule) for each in (Unusual(), methods.get("separate"))]
    assert calls_python(Unusual(), NETWORK, trials[0].run(fits[0][0].learned, {}))
    for fit, expected in zip(*fits, strict=True):
        assert np.array_equal(fit.weights, expected.weights)


def test_a_repeated_product_is_differentiated_once():
    def cost(a):
        return jnp.sum(a @ a.T) + jnp.sum((a @ a.T) ** 2)

    a = np.float32([[1, 2], [3, -1]])
    plain, once = jax.grad(cost), jax.grad(without_repeats(cost))
    counts = [str(jax.make_jaxpr(f)(a)).count("dot_general") for f in (plain, once)]
    assert counts == [6, 3]
    assert_allclose(jax.jit(once)(a), jax.jit(plain)(a))
