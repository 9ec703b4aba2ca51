"""Ridge, logistic and Poisson regression for each task, with one decomposition for all penalties.

Tasks of about one size are solved together. A library's fixed cost for each task and penalty would
be most of the time on a table of many small tasks.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from biaslearn.tabular.examples import Examples
from biaslearn.tabular.links import LOG, link_for
from biaslearn.tabular.models import outputs_of

# As a penalty: the one of `_PATH` with the least leave-one-out error. Classes have no such formula.
AUTO = "auto"
_PATH = np.geomspace(1e-6, 1e5, 34)
_AUTO_FOR_CLASSES = 10.0
_ROWS_TO_CHOOSE_ALONE = 40
# Keeps a class that was not seen from being impossible.
_INTERCEPT_PENALTY = 0.1
_STEPS, _NEWTON_STEPS, _NEWTON_TOLERANCE = 60, 20, 1e-2
_MAX_STACKED_CELLS = 100_000


@dataclass(frozen=True, eq=False)
class _Stack:
    """Sets of rows, padded to one length, each on its principal axes. Several tasks may share one.

    Attributes:
        tasks: [sets, tasks].
        row_weights: [sets, rows], 0 for padding.
        weights, targets: [sets, rows, tasks]; a missing label has no weight.
        centre, axes: [sets, inputs] and [sets, inputs, axes].
        rotated: the centred inputs, [sets, rows, axes].
        spectrum: their weighted sums of squares, [sets, axes].
    """

    classes: int
    tasks: np.ndarray
    row_weights: np.ndarray
    weights: np.ndarray
    targets: np.ndarray
    centre: np.ndarray
    axes: np.ndarray
    rotated: np.ndarray
    spectrum: np.ndarray

    def layers(self, slopes: np.ndarray, intercepts: np.ndarray) -> np.ndarray:
        """From [sets, axes, columns] and [sets, columns] to [sets, columns, inputs + 1]."""
        slopes = self.axes @ slopes
        intercepts = intercepts[:, None] - self.centre[:, None] @ slopes
        return np.concatenate([slopes, intercepts], axis=1).mT


def fit_each_task(train: Examples, penalties: Sequence[float | str]) -> np.ndarray:
    """[penalties, tasks, outputs, inputs + 1], with the intercept last."""
    layout, stacks = train.layout, list(_stacks(train))
    shape = (layout.n_tasks, outputs_of(layout.classes), train.inputs.shape[1] + 1)
    layers = np.zeros((len(penalties), *shape))
    automatic = np.full(layout.n_tasks, _AUTO_FOR_CLASSES)
    if AUTO in penalties:
        errors = np.zeros((layout.n_tasks, len(_PATH)))
        for stack in stacks:
            if not stack.classes:
                errors[stack.tasks] = _leave_one_out_errors(stack)
        alone = layout.wide | (train.counts >= _ROWS_TO_CHOOSE_ALONE)
        errors[~alone] = errors[~alone].sum(axis=0)
        # Of equal errors, the strongest penalty's is taken.
        best = _PATH[::-1][errors[:, ::-1].argmin(axis=1)]
        automatic = np.where(layout.classes, automatic, best)
    by_task = np.column_stack(
        [automatic if one == AUTO else np.full(layout.n_tasks, float(one)) for one in penalties]
    )
    for stack in stacks:
        solver = _logistic if stack.classes else _poisson if layout.log_link else _ridge
        found = solver(stack, by_task[stack.tasks])
        found = found.reshape(stack.tasks.size, len(penalties), -1, shape[2]).swapaxes(0, 1)
        layers[:, stack.tasks.ravel(), : found.shape[2]] = found
    return layers


def _stacks(train: Examples) -> Iterator[_Stack]:
    layout, (n_rows, n_inputs) = train.layout, train.inputs.shape
    sharing_rows = defaultdict(list)
    for task in np.flatnonzero(train.counts).tolist():
        rows = train.row[train.spans[task]]
        # The logistic solver only needs the axes of about the right rows.
        if layout.wide and layout.classes[task] and 2 * len(rows) >= n_rows:
            rows = np.arange(n_rows)
        sharing_rows[layout.classes[task], rows.astype(int).tobytes()].append(task)
    alike = defaultdict(list)
    for (classes, packed), tasks in sharing_rows.items():
        rows = np.frombuffer(packed, int)
        apart = tasks[0] if len(rows) * n_inputs > _MAX_STACKED_CELLS else None
        alike[classes, len(tasks), len(rows).bit_length(), apart].append((rows, tasks))
    for (classes, *_), sets in alike.items():
        yield _stack(train, classes, sets)


def _stack(train: Examples, classes: int, sets: list[tuple[np.ndarray, list[int]]]) -> _Stack:
    tasks, length = np.array([own for _, own in sets]), max(len(rows) for rows, _ in sets)
    inputs = np.zeros((len(sets), length, train.inputs.shape[1]))
    weights, targets = np.zeros((2, len(sets), length, tasks.shape[1]))
    for index, (rows, own) in enumerate(sets):
        inputs[index, : len(rows)] = train.inputs[rows]
        for column, span in enumerate(train.spans[task] for task in own):
            at = index, np.searchsorted(rows, train.row[span]), column
            weights[at], targets[at] = train.weight[span], train.targets[span]
    row_weights = weights.max(axis=2)
    centre = (row_weights[:, None] @ inputs)[:, 0] / row_weights.sum(axis=1, keepdims=True)
    inputs -= centre[:, None]
    scaled = inputs * np.sqrt(row_weights)[:, :, None]
    is_tall = length >= inputs.shape[2]
    spectrum, axes = np.linalg.eigh(scaled.mT @ scaled if is_tall else scaled @ scaled.mT)
    is_real = spectrum > 1e-13 * np.maximum(spectrum[:, -1:], 1)
    spectrum = np.where(is_real, spectrum, 1)
    if not is_tall:
        axes = scaled.mT @ axes / np.sqrt(spectrum)[:, None]
    axes *= is_real[:, None]
    return _Stack(
        classes=classes,
        tasks=tasks,
        row_weights=row_weights,
        weights=weights,
        targets=targets,
        centre=centre,
        axes=axes,
        rotated=inputs @ axes,
        spectrum=spectrum,
    )


def _means_and_products(stack: _Stack) -> tuple[np.ndarray, np.ndarray]:
    means = (stack.weights * stack.targets).sum(axis=1) / stack.weights.sum(axis=1)
    return means, stack.rotated.mT @ (stack.weights * (stack.targets - means[:, None]))


def _ridge(stack: _Stack, penalties: np.ndarray) -> np.ndarray:
    """`penalties` is [sets, tasks, candidates]."""
    means, products = _means_and_products(stack)
    slopes = products[..., None] / (stack.spectrum[:, :, None, None] + penalties[:, None])
    intercepts = means.repeat(penalties.shape[2], 1)
    return stack.layers(slopes.reshape(*slopes.shape[:2], intercepts.shape[1]), intercepts)


def _leave_one_out_errors(stack: _Stack) -> np.ndarray:
    """Weighted sums of squares, [sets, tasks, penalties of `_PATH`]."""
    means, products = _means_and_products(stack)
    inverses, weights = 1 / (stack.spectrum[:, :, None] + _PATH), stack.row_weights[:, :, None]
    leverages = weights * (stack.rotated**2 @ inverses + 1 / weights.sum(axis=1, keepdims=True))
    factors = weights / np.maximum(1 - leverages, 1e-13) ** 2
    factors[np.count_nonzero(stack.row_weights, axis=1) < 2] = 0
    errors = []
    for task in range(stack.tasks.shape[1]):
        fitted = means[:, None, [task]] + stack.rotated @ (products[:, :, [task]] * inverses)
        errors.append((factors * (stack.targets[:, :, [task]] - fitted) ** 2).sum(axis=1))
    return np.stack(errors, axis=1)


def _logistic(stack: _Stack, penalties: np.ndarray) -> np.ndarray:
    """Nesterov's method, with steps from Böhning's bound on the curvature along each axis."""
    (n_sets, n_rows, n_tasks), classes = stack.targets.shape, stack.classes
    hot = stack.targets[..., None] == (np.arange(classes) if classes > 2 else [1])
    shape = (n_sets, n_rows, n_tasks, penalties.shape[2], hot.shape[-1])
    hot, weights = (
        np.broadcast_to(part[:, :, :, None], shape).astype(np.float32)
        for part in (hot, stack.weights[..., None])
    )
    design = np.concatenate([stack.rotated, np.ones((n_sets, n_rows, 1))], 2, dtype=np.float32)
    decay = penalties.reshape(n_sets, 1, -1).repeat(shape[-1], 2).repeat(design.shape[2], 1)
    decay[:, -1] = _INTERCEPT_PENALTY
    squares = np.column_stack([stack.spectrum, stack.row_weights.sum(axis=1)])[:, :, None]
    steps = (1 / (squares / (4 if classes == 2 else 2) + decay)).astype(np.float32)
    decay = decay.astype(np.float32)
    reached = ahead = np.zeros_like(steps)
    for step in range(_STEPS):
        errors = weights * (link_for(classes).means((design @ ahead).reshape(shape)) - hot)
        gradient = design.mT @ errors.reshape(n_sets, n_rows, -1) + decay * ahead
        reached, last = ahead - steps * gradient, reached
        ahead = reached + step / (step + 3) * (reached - last)
    return stack.layers(reached[:, :-1], reached[:, -1])


def _poisson(stack: _Stack, penalties: np.ndarray) -> np.ndarray:
    """Newton's method. Each penalty starts from the solution for the one before it."""
    n_sets, n_rows, n_axes = stack.rotated.shape
    design = np.concatenate([stack.rotated, np.ones((n_sets, n_rows, 1))], axis=2)
    found, diagonal = [], np.arange(n_axes + 1)
    for task in range(stack.tasks.shape[1]):
        weights, targets = stack.weights[:, :, [task]], stack.targets[:, :, [task]]
        # Half a count keeps a task that has none from a mean of 0.
        mean = np.maximum((weights * targets).sum(axis=1), 0.5) / weights.sum(axis=1)
        start = np.column_stack([np.zeros((n_sets, n_axes)), np.log(mean)])[:, :, None]
        reached = start
        for penalty in penalties[:, task].T:
            decay = np.repeat(penalty[:, None] * np.maximum(mean, 1), n_axes + 1, axis=1)
            decay[:, -1] = _INTERCEPT_PENALTY
            for _ in range(_NEWTON_STEPS):
                means = LOG.means(design @ reached * (weights > 0))
                hessian = design.mT @ (weights * means * design)
                hessian[:, diagonal, diagonal] += decay
                slope = design.mT @ (weights * (targets - means)) - decay[..., None] * (
                    reached - start
                )
                step = np.linalg.solve(hessian, slope)
                change = np.abs(design @ step * (weights > 0)).max(axis=1, keepdims=True)
                reached = reached + step / np.maximum(change / LOG.max_step, 1)
                if change.max() < _NEWTON_TOLERANCE:
                    break
            found.append(reached)
    coefficients = np.concatenate(found, axis=2)
    return stack.layers(coefficients[:, :-1], coefficients[:, -1])
