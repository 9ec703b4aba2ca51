"""Generalised linear mixed models: common slopes, from which each task deviates at random.

Each category of many levels adds a random intercept, so groups may be nested or crossed. The
variances maximise the restricted likelihood, by MacKay's fixed-point updates; for classes and
counts, its Laplace approximation. Outputs are updated one at a time, each by a Newton step.

A comparison fits hundreds of these, with a random slope for every input. statsmodels is far too
slow for that, and has no such model of classes or counts.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from biaslearn.tabular.examples import Examples
from biaslearn.tabular.levels import FIRST_PENALTY, Recoding, learned_penalty, shared_groupings
from biaslearn.tabular.links import IDENTITY, LOG, link_for

_ROUNDS, _CORRELATED_ROUNDS, _TOLERANCE = 12, 8, 1e-2
# A variance that few coefficients decide is drawn towards that of all slopes, as if by this many.
_PRIOR_COEFFICIENTS = 2.0
_MIN_VARIANCE, _MAX_VARIANCE, _MAX_LINK_VARIANCE = 1e-9, 1e3, 25.0
_INTERCEPT_PENALTY = 0.01
_LEVELS_FOR_OWN_VARIANCE = 5
# Of conjugate gradients in each round, which starts from the effects of the last.
_EFFECT_STEPS, _PROBE_STEPS = 6, 3


@dataclass(frozen=True, eq=False)
class _Products:
    """Weighted products of all inputs (x) and of each task's own inputs (z)."""

    xx: np.ndarray
    zx: np.ndarray


@dataclass(eq=False)
class _Output:
    """One output's coefficients and their priors.

    Attributes:
        deviations: each task's, on the inputs that have random effects.
        effects: of the levels of all categories of codes, end to end.
        variances: of each common slope.
        covariance: of the deviations.
        level_penalties: for each of those categories, the noise over its effects' variance.
        noise: a real target's variance about its prediction, or a count's over its mean.
    """

    common: np.ndarray
    deviations: np.ndarray
    effects: np.ndarray
    variances: np.ndarray
    covariance: np.ndarray
    level_penalties: np.ndarray
    noise: float = 1.0


class MixedModel:
    """The state of a fit, which each call of `fit` takes further.

    Args:
        targets: [examples, outputs]; real ones are standardised, unless they have the log link.
        sloped: the plain inputs that have a random slope.
    """

    def __init__(self, train: Examples, targets: np.ndarray, sloped: np.ndarray) -> None:
        self.groupings = shared_groupings(train)
        self.ends = np.cumsum([0, *(len(one.keys) for one in self.groupings)])
        self.train = train = train.without_codes()
        self.targets, self.link = targets, link_for(train.layout.classes[0], train.layout)
        mass = np.bincount(train.row, train.weight, len(train.inputs))
        self.centre = mass @ train.inputs / mass.sum()
        self.inputs = np.column_stack([train.inputs - self.centre, np.ones(len(mass))])
        self.own = np.append(sloped, len(self.centre)).astype(int)
        self.own_inputs = self.inputs[:, self.own][train.row]
        variances = np.append(np.full(len(sloped), 0.2 / max(len(sloped), 1)), 0.3)
        self.outputs = [
            _Output(
                common=np.zeros(self.inputs.shape[1]),
                deviations=np.zeros((train.layout.n_tasks, len(self.own))),
                effects=np.zeros(self.ends[-1]),
                variances=np.full(len(self.centre), 1 / np.sqrt(self.inputs.shape[1])),
                covariance=np.diag(variances),
                level_penalties=np.full(len(self.groupings), FIRST_PENALTY),
            )
            for _ in targets.T
        ]
        self.fitted = np.zeros(targets.shape)
        if self.link is LOG:
            self.fitted += np.log((train.weight @ targets + 0.5) / train.weight.sum())

    def fit(self, *, correlated: bool = False, penalty: float | None = None) -> None:
        """Learn the variances too, unless one `penalty` is given for all slopes and tasks.

        Correlations are learned starting from the variances of an earlier call.
        """
        diagonals = [np.diag(np.diag(output.covariance)) for output in self.outputs]
        is_exact = self.link is IDENTITY and not self.groupings
        for _ in range(_CORRELATED_ROUNDS if correlated else _ROUNDS):
            before = self.fitted.copy()
            for index, output in enumerate(self.outputs):
                if penalty is not None:
                    variance = 1 / (penalty * self.link.penalty_unit(self.train))
                    output.variances[:] = variance
                    output.covariance = np.eye(len(self.own)) * variance
                self._step(index, penalty is None, diagonals[index] if correlated else None)
            if is_exact and penalty is not None:
                break
            tolerance = _TOLERANCE if self.train.layout.classes[0] else _TOLERANCE / 5
            if not is_exact and np.mean((self.fitted - before) ** 2) < tolerance**2:
                break

    def layers(self) -> np.ndarray:
        """[tasks, outputs, inputs + 1], with the intercept last, for the inputs of `recoding`."""
        n_tasks, n_outputs = self.train.layout.n_tasks, len(self.outputs)
        layers = np.tile([one.common for one in self.outputs], (n_tasks, 1, 1))
        layers[:, :, self.own] += np.stack([one.deviations for one in self.outputs], axis=1)
        layers[:, :, -1] -= layers[:, :, :-1] @ self.centre
        adding = np.tile(np.eye(n_outputs), (n_tasks, 1, len(self.groupings)))
        return np.concatenate([layers[:, :, :-1], adding, layers[:, :, -1:]], axis=2)

    def recoding(self) -> Recoding | None:
        """The step that looks up the levels' effects; None if no input holds codes."""
        values = np.split(np.column_stack([one.effects for one in self.outputs]), self.ends[1:])
        effects = tuple(one.effects(own) for one, own in zip(self.groupings, values, strict=False))
        return Recoding(len(self.centre), effects) if effects else None

    def _step(self, index: int, learns: bool, diagonal: np.ndarray | None) -> None:
        train, output = self.train, self.outputs[index]
        weights, working = self._working(index)
        products = self._fixed_products if self.link is IDENTITY else self._products(weights)
        # The deviations are eliminated task by task, which leaves a system for the common part.
        precision = np.linalg.inv(output.covariance)
        inverses = np.linalg.inv(products.zx[:, :, self.own] + output.noise * precision)
        pulls = inverses @ products.zx
        flat = pulls.reshape(-1, pulls.shape[2])
        penalties = output.noise * np.append(1 / output.variances, _INTERCEPT_PENALTY)
        inverse = np.linalg.inv(
            products.xx + np.diag(penalties) - products.zx.reshape(flat.shape).T @ flat
        )

        def solved(targets: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
            """The common coefficients, the deviations and their fit to these targets."""
            xy = np.bincount(train.row, weights * targets, len(self.inputs)) @ self.inputs
            zy = (self._by_task @ (weights * targets)).reshape(len(self.own), -1).T
            common = inverse @ (xy - flat.T @ zy.ravel())
            deviations = (inverses @ zy[:, :, None])[:, :, 0] - pulls @ common
            own_fit = np.einsum("eq,eq->e", self.own_inputs, deviations.take(train.task, 0))
            return common, deviations, (self.inputs @ common)[train.row] + own_fit

        level_freedoms = self._fit_levels(output, weights, working, lambda y: y - solved(y)[2])
        offsets = self._spread(output.effects)
        output.common, output.deviations, fitted = solved(working - offsets)
        self.fitted[:, index] = fitted + offsets
        if not (learns or self.groupings):
            return

        doubt = inverses.sum(axis=0) + np.tensordot(pulls @ inverse, pulls, ([0, 2], [0, 2]))
        doubt *= output.noise
        # How many of each set of coefficients the data, and not the prior, decide.
        own_freedom = np.maximum(len(inverses) - np.diag(doubt @ precision), 1e-6)
        freedoms = (1 - penalties * np.diag(inverse))[:-1]
        noise = self._noise(index, freedoms.sum() + own_freedom.sum() + level_freedoms.sum() + 1)
        by_category = zip(np.split(output.effects, self.ends[1:]), level_freedoms, strict=False)
        output.level_penalties[:] = [learned_penalty(*one, noise) for one in by_category]
        if not learns:
            return

        squares = output.deviations.T @ output.deviations
        if diagonal is None:
            output.covariance = np.diag(
                self._bounded(_own_variances(np.diag(squares), own_freedom))
            )
        else:
            prior = len(self.own) / 2 + 1
            output.covariance = (squares + doubt + prior * diagonal) / (len(inverses) + prior)
        output.variances = self._bounded(self._common_variances(output.common[:-1] ** 2, freedoms))
        output.noise = noise

    def _working(self, index: int) -> tuple[np.ndarray, np.ndarray]:
        """The weights and targets whose least squares are a Newton step."""
        if self.link is IDENTITY:
            return self.train.weight, self.targets[:, 0]
        means = self.link.means(self.fitted)[:, index]
        errors = self.targets[:, index] - means
        weights = np.maximum(self.link.curvature(means), np.abs(errors) / self.link.max_step)
        return self.train.weight * weights, self.fitted[:, index] + errors / weights

    def _noise(self, index: int, freedom: float) -> float:
        means, left = self.link.means(self.fitted)[:, index], max(len(self.train) - freedom, 1)
        return self.link.noise(self.targets[:, index], means, self.train.weight, left)

    def _common_variances(self, squares: np.ndarray, freedoms: np.ndarray) -> np.ndarray:
        """One for all slopes, but the 0/1 inputs of each larger category have their own."""
        spans = [
            slice(*one)
            for one in self.train.input_kinds.categories
            if one[1] - one[0] >= _LEVELS_FOR_OWN_VARIANCE
        ]
        others = np.ones(len(squares), bool)
        for span in spans:
            others[span] = False
        counted = others if others.any() else ~others
        typical = squares[counted].sum() / max(freedoms[counted].sum(), 1e-6)
        variances = np.full(len(squares), typical)
        for span in spans:
            variances[span] = _drawn_towards(typical, squares[span].sum(), freedoms[span].sum())
        return variances

    def _bounded(self, variances: np.ndarray) -> np.ndarray:
        most = _MAX_VARIANCE if self.link is IDENTITY else _MAX_LINK_VARIANCE
        return np.clip(variances, _MIN_VARIANCE, most)

    def _fit_levels(
        self,
        output: _Output,
        weights: np.ndarray,
        targets: np.ndarray,
        unexplained: Callable[[np.ndarray], np.ndarray],
    ) -> np.ndarray:
        """Improve the levels' effects, and return each category's degrees of freedom.

        `unexplained` gives what the other coefficients leave of any targets. Factorising the
        levels' system would take cubic time for crossed groups, so it is solved by iteration.
        """
        if not self.groupings:
            return np.zeros(0)
        from scipy.sparse.linalg import LinearOperator, cg

        def summed(values: np.ndarray) -> np.ndarray:
            return np.concatenate([one.sums(weights * values) for one in self.groupings])

        def product(effects: np.ndarray) -> np.ndarray:
            return summed(unexplained(self._spread(effects))) + penalties * effects

        penalties = np.repeat(output.level_penalties, np.diff(self.ends))
        diagonal, shape = summed(np.ones(len(weights))) + penalties, (len(penalties),) * 2
        system = LinearOperator(shape, product, dtype=float)
        options = {"M": LinearOperator(shape, lambda v: v / diagonal, dtype=float), "rtol": 1e-4}
        wanted = summed(unexplained(targets))
        output.effects = cg(system, wanted, output.effects, maxiter=_EFFECT_STEPS, **options)[0]
        # Hutchinson's estimate of the inverse's diagonal, from one vector of random signs.
        probe = np.random.default_rng(0).choice([-1, 1], len(penalties)) * np.sqrt(penalties)
        estimates = 1 - probe * cg(system, probe, maxiter=_PROBE_STEPS, **options)[0]
        most = np.add.reduceat(1 - penalties / diagonal, self.ends[:-1])
        return np.clip(np.add.reduceat(estimates, self.ends[:-1]), most / 50, most)

    def _spread(self, effects: np.ndarray) -> Any:
        """The sum of each example's effects."""
        return sum(
            effects[at:].take(one.level) for one, at in zip(self.groupings, self.ends, strict=False)
        )

    @cached_property
    def _by_task(self) -> Any:
        """A sparse matrix [own inputs × tasks, examples] of each task's own inputs."""
        from scipy import sparse

        n_own, n_examples = len(self.own), len(self.train)
        ends = np.append(0, np.cumsum(np.tile(self.train.counts, n_own)))
        cells = self.own_inputs.T.ravel(), np.tile(np.arange(n_examples), n_own), ends
        return sparse.csr_array(cells, (len(ends) - 1, n_examples))

    @cached_property
    def _fixed_products(self) -> _Products:
        return self._products(self.train.weight)

    def _products(self, weights: np.ndarray) -> _Products:
        from scipy import sparse

        train, n_own, n_rows = self.train, len(self.own), len(self.inputs)
        scaled = self.inputs * np.sqrt(np.bincount(train.row, weights, n_rows))[:, None]
        ends = self._by_task.indptr
        cells = self._by_task.data * np.tile(weights, n_own), np.tile(train.row, n_own), ends
        zx = sparse.csr_array(cells, (len(ends) - 1, n_rows)) @ self.inputs
        zx = zx.reshape(n_own, train.layout.n_tasks, -1).swapaxes(0, 1)
        return _Products(scaled.T @ scaled, np.ascontiguousarray(zx))


def _drawn_towards(typical: float, squares: Any, freedom: Any) -> Any:
    return (squares + _PRIOR_COEFFICIENTS * typical) / (freedom + _PRIOR_COEFFICIENTS)


def _own_variances(squares: np.ndarray, freedom: np.ndarray) -> np.ndarray:
    """Of the tasks' slopes and, last, their intercepts."""
    typical = squares[:-1].sum() / max(freedom[:-1].sum(), 1e-6)
    return np.append(_drawn_towards(typical, squares[:-1], freedom[:-1]), squares[-1] / freedom[-1])
