"""PyTorch's own transforms: one run's cost under `torch.func.vmap`, and that under `torch.compile`.

As in the hand-batched peer, examples lie on the last axis, shared layers are computed once, and all
that is learned is under the fused Adam.
"""

from collections.abc import Callable
from functools import cache, partial
from typing import Any

import numpy as np
import torch
from torch import Tensor

from benchmarks.sample import Group, layers_shared, stacked
from biaslearn.training.network import Network
from biaslearn.training.runs import Run, Schedule

Tensors = dict[str, Tensor]
# The most runs in a batch; more fall out of the cache.
MAX_WIDTH = 200


def _layer(matrix: Tensor, values: Tensor, as_sums: bool) -> Tensor:
    weights, bias = matrix[..., :-1], matrix[..., -1:]
    if as_sums:  # the compiler fuses these, where it would leave a product to a library
        return (weights[..., None] * values[..., None, :, :]).sum(dim=-2) + bias
    return weights @ values + bias


def _outputs(
    network: Network, cut: int, as_sums: bool, learned: Tensors, fixed: Tensors, inputs: Tensor
) -> tuple[Tensor, Any]:
    """One run's outputs, [tasks or 1, examples], and its penalty."""
    weights, penalty = learned.get("private"), inputs.new_zeros(())
    if "theta" in learned:
        offsets = torch.cat([learned["alpha"], learned["alpha"] @ learned["theta"]], dim=1)
        weights, penalty = offsets + learned["beta"], fixed["lambda"] * offsets.square().sum()
    elif "axes" in fixed:
        away = weights - fixed["centre"]
        penalty = fixed["weight"] * (away - away @ fixed["axes"].T @ fixed["axes"]).square().sum()
    shared = network.layers(learned["shared"][None])[:cut] if cut else []
    values = inputs
    for depth, matrix in enumerate(shared + network.layers(weights)[cut:], start=1):
        values = _layer(matrix, values, as_sums and depth > 1)
        values = values.tanh() if depth < network.n_layers else values.sigmoid()
    return values[:, 0], penalty


def _total_cost(outputs_of: Callable[..., Any], learned: Tensors, *data: Any) -> Tensor:
    fixed, inputs, targets = data
    outputs, penalties = outputs_of(learned, fixed, inputs)
    return (outputs - targets).square().mean(dim=(1, 2)).sum() + penalties.sum()


@cache
def _functions(network: Network, cut: int, compiled: bool) -> tuple[Callable[..., Any], ...]:
    outputs_of = torch.func.vmap(partial(_outputs, network, cut, compiled))
    gradient_of = torch.func.grad(partial(_total_cost, outputs_of))
    if not compiled:
        return outputs_of, gradient_of
    torch._dynamo.config.recompile_limit = 1000  # each architecture is a new program
    eager = _functions(network, cut, False)[0]  # validation is a tenth of the epochs
    return eager, torch.compile(gradient_of, dynamic=False, fullgraph=True)


@torch.no_grad()
def _train_together(
    network: Network, runs: list[Run], schedule: Schedule, compiled: bool
) -> np.ndarray:
    arrays = stacked(runs)
    learned, fixed = (
        {name: torch.tensor(value) for name, value in arrays[part].items()}
        for part in ("learned", "fixed")
    )
    train, (held_inputs, held_targets) = (
        (torch.tensor(arrays[part][0]).mT.contiguous(), torch.tensor(arrays[part][1]))
        for part in ("train", "validation")
    )
    outputs_of, gradient_of = _functions(network, layers_shared(network, runs[0]), compiled)
    optimiser = torch.optim.Adam(learned.values(), lr=schedule.learning_rate, fused=True)
    best = BestSoFar(learned)
    for epoch in range(1, schedule.max_epochs + 1):
        for name, gradient in gradient_of(learned, fixed, *train).items():
            learned[name].grad = gradient.contiguous()
        optimiser.step()
        if epoch % schedule.check_every == 0:
            best.update(outputs_of(learned, fixed, held_inputs)[0] - held_targets)
    return best.loss.numpy()


class BestSoFar:
    """Each run's best validation score, and what it had learned then."""

    def __init__(self, learned: Tensors) -> None:
        count = len(next(iter(learned.values())))
        self.wrong, self.loss = torch.full((count,), 2**30), torch.full((count,), np.inf)
        self.learned, self.kept = learned, {name: value.clone() for name, value in learned.items()}

    def update(self, residuals: Tensor) -> None:
        wrong, loss = (residuals.abs() > 0.5).sum(dim=(1, 2)), residuals.square().mean(dim=(1, 2))
        better = (wrong < self.wrong) | ((wrong == self.wrong) & (loss < self.loss))
        self.wrong, self.loss = wrong.where(better, self.wrong), loss.where(better, self.loss)
        for name, value in self.learned.items():
            self.kept[name][better] = value[better]


def train(group: Group, schedule: Schedule, compiled: bool = False) -> np.ndarray:
    torch.set_flush_denormal(True)
    # Candidates that share different layers cannot be one batch.
    batches = group.batches if group.method == "shared_layers" else [group.runs[:MAX_WIDTH]]
    losses = [_train_together(group.network, runs, schedule, compiled) for runs in batches]
    return group.standing_for_all(np.concatenate(losses))


def train_compiled(group: Group, schedule: Schedule) -> np.ndarray:
    return train(group, schedule, compiled=True)
