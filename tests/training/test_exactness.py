"""Whatever goes on a tape gives JAX's values and gradients, for special values and ties too."""

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from jax import lax
from numpy.testing import assert_allclose, assert_array_equal
from small_tasks import INSTRUCTION_SETS, NETWORK, needs_kernel, trial

from biaslearn import Method, methods
from biaslearn.training import fused
from biaslearn.training.exactness import UnsupportedError, check_exact
from biaslearn.training.lowering import lower
from biaslearn.training.paths import INSTRUCTIONS_VARIABLE
from biaslearn.training.runs import FixedArray, Schedule

pytestmark = needs_kernel
SPECIAL = np.float32([0, -0.0, 1, -1, 0.5, 2, -3, 7.5, -9, 1e-30, 1e30, np.inf, -np.inf, np.nan])
ONE_STEP = Schedule(0, 1, 1, 1)


def on_a_tape(function, *arrays):
    """The function's results in each instruction set, from the setup of an otherwise plain run."""
    separate = methods.get("separate")
    run = trial({}).run({"private": np.zeros((3, NETWORK.n_parameters))}, {})
    traced = fused.TracedSharing(separate, run.signature(), (3, NETWORK.n_parameters), False)
    tape, program = traced.tape, jax.make_jaxpr(function)(*arrays)
    check_exact(program, [FixedArray.of("", array).largest for array in arrays])
    views = [tape.dense(v) for v in lower(tape, program, [tape.constant(a) for a in arrays])]
    traced.instructions, memory = tape.instructions(), tape.new_memory()
    for name in INSTRUCTION_SETS:
        with pytest.MonkeyPatch.context() as patch:
            patch.setenv(INSTRUCTIONS_VARIABLE, name)
            patch.setattr(tape, "new_memory", lambda: memory)
            fused.train(separate, traced, NETWORK, [run], ONE_STEP)
        yield [view.within(memory) for view in views]


def with_gradients(function):
    def both(a, b, index):
        value, pull_back = jax.vjp(lambda a, b: function(a, b, index), a, b)
        return value, *pull_back(np.linspace(1, 2, value.size, dtype="f").reshape(value.shape))

    return both


# Each takes two float arrays [4, 4] and an index [4], which may lie outside them.
ELEMENTWISE = {
    **{
        function.__name__: lambda a, b, i, f=function: f(a)
        for function in (
            *(jnp.abs, jnp.sign, jnp.negative, jnp.square, jnp.sqrt, lax.rsqrt, jnp.exp, jnp.log),
            *(jnp.log1p, jnp.tanh, lax.logistic, jax.nn.relu, jax.nn.softplus, jnp.nan_to_num),
        )
    },
    **{
        function.__name__: lambda a, b, i, f=function: f(a, b).astype(jnp.float32)
        for function in (
            *(lax.add, lax.sub, lax.mul, lax.div, lax.max, lax.min, lax.pow),
            *(lax.lt, lax.le, lax.gt, lax.ge, lax.eq, lax.ne, jnp.logical_and, jnp.logical_xor),
        )
    },
    **{f"power_{n}": lambda a, b, i, n=n: a**n for n in (-2, 0, 3, 6)},
    "remainder": lambda a, b, i: lax.stop_gradient(a) % lax.stop_gradient(b),
    "where": lambda a, b, i: jnp.where(jnp.isfinite(a) & ~(b > 0), a, b),
    "whole_numbers": lambda a, b, i: a / (-i * (i % 2) + lax.rem(i, i[::-1]) * 0),
    "whole_remainder": lambda a, b, i: a * lax.rem(i[:, None], i[None]),
}
STRUCTURAL = {
    "sum": lambda a, b, i: a.sum(axis=0) + b,
    "max": lambda a, b, i: a.max(axis=1)[:, None] + b.min(axis=0),
    "any": lambda a, b, i: jnp.where((a > 0).any(axis=0) ^ (b < 2).all(), a, b),
    "product": lambda a, b, i: a @ b.T + 1,
    "layout": lambda a, b, i: jnp.hstack([a.T[::-1, :1], jnp.pad(b[::2, 1:], [(1, 1), (0, 0)])]),
    "rows": lambda a, b, i: a[i],
    "columns": lambda a, b, i: a.at[:, i].get(mode="clip"),
    "pairs": lambda a, b, i: a[i, i[::-1]] * b,
    "fill": lambda a, b, i: a.at[i].get(mode="fill", fill_value=1),
    "along": lambda a, b, i: jnp.take_along_axis(a, i[:, None], axis=1) + b,
    "add_at": lambda a, b, i: a.at[i].add(b),
    "add_clipped": lambda a, b, i: a.at[i, 1:].add(b[:, 1:], mode="clip"),
    "set": lambda a, b, i: a.at[i[0]].set(b[0]),
    "window": lambda a, b, i: lax.dynamic_update_slice(
        a, lax.dynamic_slice(b, i[:2], (2, 3)), i[2:]
    ),
}
OPERATIONS = ELEMENTWISE | STRUCTURAL


def assert_as_in_jax(function, *arrays, signs=False):
    with jax.numpy_rank_promotion("allow"):
        # Operation by operation, since XLA's rewriting of whole programs may move a NaN.
        expected = with_gradients(function)(*map(jnp.asarray, arrays))
        by_instruction_set = [
            [array.copy() for array in results]
            for results in on_a_tape(with_gradients(function), *arrays)
        ]
    for results in by_instruction_set:
        for found, wanted in zip(results, expected, strict=True):
            assert_allclose(found, wanted, rtol=1e-4, atol=1e-6)
        if signs:
            is_number = ~np.isnan(results[0])
            assert_array_equal(*(np.signbit(x[0])[is_number] for x in (results, expected)))


def test_each_operation_on_every_pair_of_special_values():
    padded = np.r_[SPECIAL, 0.25, -0.75].astype("f")
    pairs = [grid.reshape(-1, 4) for grid in np.meshgrid(padded, padded)]
    for name, function in ELEMENTWISE.items():
        arrays = [grid[:4] for grid in pairs] if name == "whole_remainder" else pairs
        try:
            assert_as_in_jax(function, *arrays, np.int32([0, -3, 2, 5]), signs=True)
        except AssertionError as error:
            error.add_note(name)
            raise


@settings(max_examples=30)
@given(
    steps=st.lists(
        st.tuples(st.sampled_from(sorted(OPERATIONS)), st.integers(0, 9), st.integers(0, 9)),
        min_size=1,
        max_size=4,
    ),
    share_special=st.sampled_from([0, 0.1, 0.5]),
    seed=st.integers(0, 2**32),
)
def test_a_random_program_and_its_gradient_equal_jaxs(steps, share_special, seed):
    rng = np.random.default_rng(seed)
    # Quarters are exact in every sum, and often tie.
    plain, special = rng.integers(-8, 9, (2, 4, 4)) / 4, rng.choice(SPECIAL, (2, 4, 4))
    a, b = np.where(rng.random((2, 4, 4)) < share_special, special, plain).astype("f")

    def program(a, b, index):
        values = [a, b]
        for name, first, second in steps:
            operands = values[-1 - first % len(values)], values[second % len(values)]
            values.append(OPERATIONS[name](*operands, index))
        return values[-1]

    assert_as_in_jax(program, a, b, rng.integers(-6, 7, 4, np.int32))


@pytest.mark.parametrize("name", STRUCTURAL)
def test_an_infinity_or_a_bad_index_spoils_only_what_it_does_in_jax(name):
    a, b = np.arange(-16, 16, dtype="f").reshape(2, 4, 4) // 2
    a[1, 2], b[3, 0] = np.inf, np.nan
    assert_as_in_jax(STRUCTURAL[name], a, b, np.int32([4, -1, -6, 3]))


def test_tanh_reaches_one_where_jaxs_does():
    points = np.linspace(-9, 9, 4001, dtype="f")
    for [found] in on_a_tape(jnp.tanh, points):
        assert_allclose(found, jnp.tanh(points), rtol=4e-7)
        assert (np.abs(found[np.abs(points) < 7.5]) < 1).all()


@pytest.mark.parametrize(
    "function",
    [
        lambda x, i: x * ((i + 2**24) % 2),
        lambda x, i: x * (i * i * i * i == 7),
        lambda x, i: x * (i // 2),
        lambda x, i: x * (i & 1),
        lambda x, i: x.astype(int),
        lambda x, i: x.astype(jnp.bfloat16).astype(jnp.float32),
        lambda x, i: i.astype(jnp.uint8) - 3,
        lambda x, i: lax.select_n(i, x, -x),
        lambda x, i: x.at[i].set(x),
        lambda x, i: x.at[i].apply(jnp.exp, unique_indices=True),
    ],
)
def test_what_floats_cannot_do_exactly_is_left_to_jax(function):
    with pytest.raises(UnsupportedError):
        list(on_a_tape(function, np.float32([1, 2]), np.int32([0, 1])))


def test_a_large_whole_number_in_fixed_keeps_its_last_digit():
    class Odd(Method):
        def weights(self, learned, fixed):
            return learned["private"] * (fixed["code"] % 2)

    learned = {"private": np.ones((3, NETWORK.n_parameters))}
    runs = [trial({}).run(learned, {"code": code}) for code in (3, 2**24 + 1, 2**24 + 2)]
    assert [fit.weights[0, 0] for fit in Odd().train(NETWORK, runs, ONE_STEP)] == [1, 1, 0]
