"""PyTorch as most people would write it: one run at a time, a net for each task, fused Adam."""

from typing import Any

import numpy as np
import torch
from torch.nn import functional

from benchmarks.sample import Group, layers_shared
from biaslearn.training.network import Network
from biaslearn.training.runs import Run, Schedule


def _tensor(values: Any) -> torch.Tensor:
    return torch.tensor(np.asarray(values), dtype=torch.float32)


class _Model(torch.nn.Module):
    def __init__(self, network: Network, run: Run) -> None:
        super().__init__()
        self.network, self.fixed = network, {k: _tensor(v) for k, v in run.fixed.items()}
        self.flat = bool({"lambda", "axes"} & self.fixed.keys())
        if self.flat:
            self.learned = torch.nn.ParameterDict({k: _tensor(v) for k, v in run.learned.items()})
            return
        cut = layers_shared(network, run)
        self.trunk = self._stack(run.learned.get("shared"), range(cut))
        self.heads = torch.nn.ModuleList(
            self._stack(weights, range(cut, network.n_layers)) for weights in run.learned["private"]
        )

    def _stack(self, weights: Any, depths: range) -> torch.nn.Sequential:
        modules: list[torch.nn.Module] = []
        for depth in depths:
            layer = self.network.layers(weights)[depth]
            linear = torch.nn.Linear(layer.shape[1] - 1, len(layer))
            linear.weight.data, linear.bias.data = _tensor(layer[:, :-1]), _tensor(layer[:, -1])
            last = depth == self.network.n_layers - 1
            modules += [linear, torch.nn.Sigmoid() if last else torch.nn.Tanh()]
        return torch.nn.Sequential(*modules)

    def _net(self, weights: torch.Tensor, values: torch.Tensor) -> torch.Tensor:
        for depth, layer in enumerate(self.network.layers(weights), start=1):
            values = functional.linear(values, layer[:, :-1], layer[:, -1])
            values = values.tanh() if depth < self.network.n_layers else values.sigmoid()
        return values[:, 0]

    def forward(self, inputs: torch.Tensor) -> tuple[torch.Tensor, Any]:
        """Each task's outputs, and the penalty."""
        if not self.flat:
            features = self.trunk(inputs)
            return torch.stack([head(features)[:, 0] for head in self.heads]), 0.0
        learned, fixed = self.learned, self.fixed
        if "lambda" in fixed:
            offsets = torch.cat([learned["alpha"], learned["alpha"] @ learned["theta"]], dim=1)
            weights, penalty = offsets + learned["beta"], fixed["lambda"] * offsets.square().sum()
        else:
            weights = learned["private"]
            offsets = weights - fixed["centre"]
            offsets = offsets - offsets @ fixed["axes"].T @ fixed["axes"]
            penalty = fixed["weight"] * offsets.square().sum()
        return torch.stack([self._net(row, inputs) for row in weights]), penalty


def _train_one(network: Network, run: Run, schedule: Schedule) -> float:
    model = _Model(network, run)
    optimiser = torch.optim.Adam(model.parameters(), lr=schedule.learning_rate, fused=True)
    (inputs, targets), (held_inputs, held_targets) = (
        (_tensor(tasks[0].inputs), _tensor([task.targets for task in tasks]))
        for tasks in (run.train, run.validation)
    )
    best: tuple[Any, ...] = (np.inf, np.inf, None)
    for epoch in range(1, schedule.max_epochs + 1):
        optimiser.zero_grad()
        outputs, penalty = model(inputs)
        (functional.mse_loss(outputs, targets) + penalty).backward()
        optimiser.step()
        if epoch % schedule.check_every == 0:
            with torch.no_grad():
                outputs, _ = model(held_inputs)
            wrong = ((outputs > 0.5) != (held_targets > 0.5)).sum().item()
            score = (wrong, functional.mse_loss(outputs, held_targets).item())
            if score < best[:2]:
                best = (*score, [value.detach().clone() for value in model.parameters()])
    return best[1]


def train(group: Group, schedule: Schedule) -> np.ndarray:
    """Runs follow one another, so their times add up, and the middle one stands for the rest."""
    torch.set_flush_denormal(True)  # as XLA does; saturated units are slow without it
    losses, middle = np.full(len(group.runs), np.nan), len(group.runs) // 2
    losses[middle] = _train_one(group.network, group.runs[middle], schedule)
    return losses
