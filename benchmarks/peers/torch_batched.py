"""Batched PyTorch, tuned by hand.

Examples lie on the last axis, the tasks' first layers are one product on the shared inputs, shared
layers are computed once, the backward pass is written out so that autograd costs nothing, all that
is learned is one tensor under the fused Adam, and each group takes its faster batch width.
"""

import time
from dataclasses import replace

import numpy as np
import torch
from torch import Tensor

from benchmarks.peers.torch_functional import MAX_WIDTH, BestSoFar
from benchmarks.sample import Group, layers_shared, stacked
from biaslearn.training.network import Network
from biaslearn.training.runs import Run, Schedule

tanh_backward = torch.ops.aten.tanh_backward
sigmoid_backward = torch.ops.aten.sigmoid_backward


class Batch:
    def __init__(self, network: Network, runs: list[Run]) -> None:
        arrays = stacked(runs)
        self.network, self.n_runs, self.n_tasks = network, len(runs), len(runs[0].train)
        self.cut = layers_shared(network, runs[0])
        self.fixed = {name: torch.tensor(value) for name, value in arrays["fixed"].items()}
        self.data = {
            part: (torch.tensor(arrays[part][0]).mT.contiguous(), torch.tensor(arrays[part][1]))
            for part in ("train", "validation")
        }
        start = arrays["learned"]
        self.flat = torch.cat([torch.tensor(value).flatten() for value in start.values()])
        self.flat.grad = torch.zeros_like(self.flat)
        sizes = [value.size for value in start.values()]
        self.learned, self.gradient = (
            {k: part.view(start[k].shape) for k, part in zip(start, t.split(sizes), strict=True)}
            for t in (self.flat, self.flat.grad)
        )
        size = (self.n_runs, self.n_tasks, network.n_parameters)
        self.weights = self.learned.get("private", torch.empty(size))
        self.net_gradient = self.gradient.get("private", torch.empty(size))
        self.layers = self._layers(self.weights, self.learned)
        self.layer_gradients = self._layers(self.net_gradient, self.gradient)

    def _layers(self, private: Tensor, named: dict[str, Tensor]) -> list[Tensor]:
        """Views [runs, 1 or tasks, units, fan_in + 1]."""
        shared = self.network.layers(named["shared"][:, None]) if self.cut else []
        return shared[: self.cut] + self.network.layers(private)[self.cut :]

    def _set_weights(self) -> Tensor:
        alpha = self.learned["alpha"]
        offsets = torch.cat([alpha, torch.bmm(alpha, self.learned["theta"])], dim=2)
        torch.add(offsets, self.learned["beta"][:, None], out=self.weights)
        return offsets

    def forward(self, inputs: Tensor) -> list[tuple[Tensor, Tensor]]:
        """Each layer's matrix and input as the products took them, and last the outputs."""
        steps, values = [], inputs
        for depth, layer in enumerate(self.layers, start=1):
            # Where tasks read one input, their units are stacked into one product for each run.
            shared_input = depth <= self.cut + 1
            layer = layer.flatten(1, 2) if shared_input else layer.flatten(0, 1)
            values = values.view(len(layer), layer.shape[2] - 1, -1)
            steps.append((layer[..., :-1], values))
            values = torch.baddbmm(layer[..., -1:], *steps[-1])
            values = values.tanh_() if depth < len(self.layers) else values.sigmoid_()
        return [*steps, (values, values.view(self.n_runs, -1, values.shape[-1]))]

    def set_gradient(self) -> None:
        offsets = self._set_weights() if "theta" in self.learned else None
        inputs, targets = self.data["train"]
        *steps, (_, outputs) = self.forward(inputs)
        residuals = (outputs - targets).mul_(2 / targets[0].numel())
        if outputs.shape != targets.shape:
            residuals = residuals.sum(dim=1, keepdim=True)
        delta = sigmoid_backward(residuals, outputs)
        for depth in reversed(range(len(steps))):
            (matrix, values), out = steps[depth], self.layer_gradients[depth]
            delta = delta.view(*matrix.shape[:2], -1)
            out[..., :-1] = torch.bmm(delta, values.mT).view(*out.shape[:3], -1)
            out[..., -1] = delta.sum(dim=2).view(out.shape[:3])
            if depth:
                back = matrix.mT * delta if matrix.shape[1] == 1 else torch.bmm(matrix.mT, delta)
                delta = tanh_backward(back, values)

        fixed, gradient = self.fixed, self.gradient
        if offsets is not None:
            torch.sum(self.net_gradient, dim=1, out=gradient["beta"])
            total = torch.addcmul(
                self.net_gradient, offsets, fixed["lambda"][:, None, None], value=2
            )
            alpha, theta = self.learned["alpha"], self.learned["theta"]
            head, tail = total.split([alpha.shape[2], theta.shape[2]], dim=2)
            torch.baddbmm(head, tail, theta.mT, out=gradient["alpha"])
            torch.bmm(alpha.mT, tail, out=gradient["theta"])
        elif "axes" in fixed:
            away = self.weights - fixed["centre"][:, None]
            away = torch.baddbmm(away, torch.bmm(away, fixed["axes"].mT), fixed["axes"], alpha=-1)
            self.net_gradient.addcmul_(away, fixed["weight"][:, None, None], value=2)

    def validation_residuals(self) -> Tensor:
        if "theta" in self.learned:
            self._set_weights()
        inputs, targets = self.data["validation"]
        return self.forward(inputs)[-1][1] - targets


def _train_together(network: Network, runs: list[Run], schedule: Schedule) -> np.ndarray:
    return train_batch(Batch(network, runs), schedule)


@torch.no_grad()
def train_batch(batch: Batch, schedule: Schedule) -> np.ndarray:
    optimiser = torch.optim.Adam([batch.flat], lr=schedule.learning_rate, fused=True)
    best = BestSoFar(batch.learned)
    for epoch in range(1, schedule.max_epochs + 1):
        batch.set_gradient()
        optimiser.step()
        if epoch % schedule.check_every == 0:
            best.update(batch.validation_residuals())
    return best.loss.numpy()


_faster: dict[str, list[Run]] = {}


def train(group: Group, schedule: Schedule) -> np.ndarray:
    """One batch of the faster width stands for the group's other batches."""
    torch.set_flush_denormal(True)  # as XLA does; saturated units are slow without it
    if group.method == "shared_layers":  # its candidates differ in shape and in cost
        return np.concatenate([_train_together(group.network, b, schedule) for b in group.batches])

    def seconds_a_run(runs: list[Run]) -> float:
        started = time.process_time()
        _train_together(group.network, runs, replace(schedule, max_epochs=20))
        return (time.process_time() - started) / len(runs)

    if group.name not in _faster:
        _faster[group.name] = min([group.batches[0], group.runs[:MAX_WIDTH]] * 2, key=seconds_a_run)
    return group.standing_for_all(_train_together(group.network, _faster[group.name], schedule))
