"""A quick trial of a user's method, so that a fault in it is named before any long work starts."""

import dataclasses
import inspect
import json
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np

from biaslearn.data.tasks import Loss, Task
from biaslearn.errors import InputError
from biaslearn.methods.base import Method, Settings, Trial
from biaslearn.plugins import place_of
from biaslearn.training import paths
from biaslearn.training.network import Network
from biaslearn.training.runs import Schedule, Values

# Of a larger grid, this many candidates are tried, spread evenly.
_MAX_TRIED = 48
_N_EXAMPLES = 64
_ONE_EPOCH = Schedule(learning_rate=1e-3, max_epochs=1, patience=1, check_every=1, batch_width=1)
_passed: set[Any] = set()


class BreachError(Exception):
    """A method breaks the contract."""


def require(holds: Any, breach: str) -> None:
    if not holds:
        raise BreachError(breach)


@contextmanager
def blaming(owner: Method | Network, member: str) -> Iterator[None]:
    """Turn any failure into an InputError that names the file, the member and the cause."""
    try:
        yield
    except InputError:
        raise
    except Exception as error:
        cause = str(error) if isinstance(error, BreachError) else f"{type(error).__name__}: {error}"
        place = place_of(error, inspect.getfile(type(owner)))
        first_line = cause.splitlines()[0]
        raise InputError(f"{place}: {type(owner).__name__}.{member}: {first_line}") from None


def vet(method: Method, grid: Settings, bases: Sequence[Network], n_tasks: int, loss: Loss) -> None:
    """Call each member of a user's method as training will. A built-in method is not tried."""
    key = (method, repr(grid), tuple(bases), n_tasks, loss)
    if key not in _passed and not type(method).__module__.startswith("biaslearn."):
        _vet(method, grid, bases, n_tasks, loss)
        _passed.add(key)


def _vet(
    method: Method, grid: Settings, bases: Sequence[Network], n_tasks: int, loss: Loss
) -> None:
    n_tasks = 1 if method.trains_apart else n_tasks
    listed = [(base, one) for base in bases for one in candidates_of(method, grid, base, n_tasks)]
    spread = np.unique(np.linspace(0, len(listed) - 1, min(len(listed), _MAX_TRIED)).astype(int))
    tried = [
        (network_of(method, base, n_tasks, settings), settings)
        for base, settings in (listed[index] for index in spread)
    ]
    # A process that plans a run on a GPU must not start JAX, which would take the GPU's memory.
    if not tried or paths.on_gpu():
        return
    # A method's own `fit` may give `weights` other arrays than `start` does.
    if not method.overrides("fit"):
        for network, settings in tried:
            check_shapes(method, network, n_tasks, *start_of(method, network, n_tasks, settings))
    check_outputs(tried[0][0])
    # One candidate that diverges is no fault, since validation passes over it.
    ends = [tried[0], tried[len(tried) // 2], tried[-1]]
    if all(_diverges_at_once(method, *one, n_tasks, loss) for one in ends):
        _blame_divergence(method, *tried[0], n_tasks)


def candidates_of(method: Method, grid: Settings, base: Network, n_tasks: int) -> list[Settings]:
    with blaming(method, "candidates"):
        listed = method.candidates(grid, base, n_tasks)
        require(isinstance(listed, Sequence), "must return a list of dicts")
        for settings in listed:
            require(isinstance(settings, Mapping), "must return a list of dicts")
            json.dumps(dict(settings), allow_nan=False, default=_plain)
        return list(listed)


def _plain(value: Any) -> Any:
    require(isinstance(value, np.generic), f"gives {value!r}, where a setting is a number or text")
    return value.item()


def network_of(method: Method, base: Network, n_tasks: int, settings: Settings) -> Network:
    with blaming(method, "network"):
        network = method.network(base, n_tasks, settings)
        require(isinstance(network, Network), "must return a biaslearn.Network")
        ends = [(one.n_inputs, one.n_outputs) for one in (network, base)]
        require(ends[0] == ends[1], f"has {ends[0]} inputs and outputs, where `base` has {ends[1]}")
        require(
            network == base or not method.starts_from_separate,
            "cannot change the network of a method that starts from the separate nets",
        )
        if not network.is_perceptron:
            _check_fields(network)
        require(
            network == method.network(base, n_tasks, settings),
            "differs from call to call; define its class at the top of the file",
        )
        return network


def _check_fields(network: Network) -> None:
    """Compiled programs and saved models tell networks apart by their class and fields alone."""
    fields = {field.name: getattr(network, field.name) for field in dataclasses.fields(network)}
    others = [
        name for name in vars(network) if not (name in fields or hasattr(type(network), name))
    ]
    require(not others, f"{others} must be fields of a frozen dataclass")
    require(
        type(network).__eq__ is not Network.__eq__
        or len(fields) == len(dataclasses.fields(Network)),
        "its class must be a @dataclass(frozen=True), without eq=False",
    )
    for name, value in fields.items():
        require(_is_plain(value), f"the field {name} must be a number, text, or a tuple of those")


def _is_plain(value: Any) -> bool:
    if isinstance(value, tuple):
        return all(map(_is_plain, value))
    return isinstance(value, int | float | str | np.number | None)


def start_of(
    method: Method, network: Network, n_tasks: int, settings: Settings
) -> tuple[Values, Values]:
    with blaming(method, "start"):
        start = method.start(np.random.default_rng(0), network, n_tasks, settings)
        is_pair = isinstance(start, Sequence) and len(start) == 2
        require(
            is_pair and all(isinstance(part, Mapping) for part in start),
            "must return two dicts: what is learned, and what stays fixed",
        )
        learned, fixed = start
        for name, value in (*learned.items(), *fixed.items()):
            require(np.asarray(value).dtype.kind in "biuf", f"{name!r} must hold numbers")
        for name, value in learned.items():
            require(np.isfinite(value).all(), f"{name!r} holds NaN or an infinity")
        return {name: np.asarray(value, np.float32) for name, value in learned.items()}, dict(fixed)


def _traced_members(
    method: Method, network: Network, n_tasks: int
) -> Iterator[tuple[str, tuple[np.ndarray, ...], tuple[int, ...], str]]:
    """Each one's name, its arguments before `learned`, and its result's shape, also in words."""
    shape = (n_tasks, network.n_parameters)
    yield "weights", (), shape, f"[tasks, parameters], {shape}"
    yield "penalty", (), (), "one number"
    rng = np.random.default_rng(0)
    if method.overrides("objective"):
        yield "objective", (rng.random(n_tasks, np.float32),), (), "one number"
    if method.overrides("combine"):
        yield "combine", (rng.standard_normal(shape, np.float32),), shape, f"that given, {shape}"


def check_shapes(
    method: Method, network: Network, n_tasks: int, learned: Values, fixed: Values
) -> None:
    import jax

    for member, first, wanted, in_words in _traced_members(method, network, n_tasks):
        with blaming(method, member):
            found = jax.eval_shape(getattr(method, member), *first, learned, fixed)
            require(hasattr(found, "shape"), f"must return {in_words}, as an array")
            require(found.shape == wanted, f"has shape {found.shape}, and must be {in_words}")
    with blaming(method, "common_layers"):
        count = method.common_layers(network, fixed)
        require(isinstance(count, int | np.integer), "must return a whole number")


def check_outputs(network: Network) -> None:
    """Training runs a network in JAX and prediction in NumPy, so the two must agree."""
    if network.is_perceptron:
        return
    import jax

    rng, wanted = np.random.default_rng(0), (_N_EXAMPLES, network.n_outputs)
    inputs = rng.normal(size=(_N_EXAMPLES, network.n_inputs))
    with blaming(network, "outputs"):
        weights = network.random_weights(rng)
        in_numpy = network.outputs(weights, inputs, np)
        found = np.shape(in_numpy)
        require(found == wanted, f"has shape {found}, and must be [examples, outputs], {wanted}")
        require(np.isfinite(in_numpy).all(), "gives NaN or an infinity")
        in_jax = jax.jit(lambda w, x: network.outputs(w, x, jax.numpy))(weights, inputs)
        require(np.allclose(in_jax, in_numpy, 1e-3, 1e-4), "differs between NumPy and JAX")
        alone = network.outputs(weights, inputs[:1], np)
        require(np.allclose(alone, in_numpy[:1]), "gives a row outputs that depend on other rows")


def _diverges_at_once(
    method: Method, network: Network, settings: Settings, n_tasks: int, loss: Loss
) -> bool:
    rng = np.random.default_rng(0)
    inputs = rng.normal(size=(_N_EXAMPLES, network.n_inputs))
    classes = network.n_outputs if loss == Loss.SOFTMAX else 2
    labels = rng.integers(classes, size=(n_tasks, _N_EXAMPLES)).astype(float)
    tasks = [Task(inputs, targets, loss, classes) for targets in labels]
    with blaming(method, "fit"):
        apart = network.random_weights(rng, n_tasks) if method.starts_from_separate else None
        fits = method.fit(network, [Trial(tasks, tasks, settings, 0, apart)], _ONE_EPOCH)
        is_one = isinstance(fits, Sequence) and len(fits) == 1 and hasattr(fits[0], "status")
        require(is_one, "must return a list with one Fit for each trial")
        found, wanted = np.shape(fits[0].weights), (n_tasks, network.n_parameters)
        require(found == wanted, f"gives weights {found}, where [tasks, parameters] is {wanted}")
    return fits[0].status == "diverged"


def _blame_divergence(method: Method, network: Network, settings: Settings, n_tasks: int) -> None:
    if not method.overrides("fit"):
        learned, fixed = start_of(method, network, n_tasks, settings)
        for member, first, _, _ in _traced_members(method, network, n_tasks):
            with blaming(method, member):
                _check_finite(getattr(method, member), first, learned, fixed)
    with blaming(method, "fit"):
        raise BreachError("training gives NaN or an infinity in its first epoch")


def _check_finite(
    member: Any, first: tuple[np.ndarray, ...], learned: Values, fixed: Values
) -> None:
    import jax

    def total(learned: Values, fixed: Values) -> Any:
        return jax.numpy.sum(member(*first, learned, fixed), dtype=float)

    value, slopes = jax.jit(jax.value_and_grad(total))(learned, fixed)
    require(np.isfinite(value), "gives NaN or an infinity at the start")
    for name, slope in slopes.items():
        require(
            np.isfinite(slope).all(), f"its gradient by {name!r} is NaN or infinite at the start"
        )
