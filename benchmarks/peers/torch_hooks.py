"""PCGrad and uncertainty weighting in batched PyTorch, for nets whose first layer is shared.

As in `torch_batched`, the backward pass is written out. The shared layer is computed once.
"""

import numpy as np
import torch
from torch import Tensor

from benchmarks.peers.torch_batched import Batch, sigmoid_backward, tanh_backward, train_batch
from biaslearn.training.network import Network
from biaslearn.training.runs import Run, Schedule


class _HookedBatch(Batch):
    epoch = 0

    def set_gradient(self) -> None:
        inputs, targets = self.data["train"]
        *steps, (_, outputs) = self.forward(inputs)
        residuals, factors = outputs - targets, 2 / targets[0].numel()
        if "log_variances" in self.learned:
            precisions, losses = (-self.learned["log_variances"]).exp(), residuals.square().mean(2)
            self.gradient["log_variances"][:] = (1 - (losses + 1e-6) * precisions) / self.n_tasks
            factors = factors * precisions[..., None]
        delta = sigmoid_backward(residuals.mul_(factors), outputs)
        for depth in reversed(range(1, len(steps))):
            (matrix, values), out = steps[depth], self.layer_gradients[depth]
            delta = delta.view(*matrix.shape[:2], -1)
            out[..., :-1] = torch.bmm(delta, values.mT).view(*out.shape[:3], -1)
            out[..., -1] = delta.sum(dim=2).view(out.shape[:3])
            if depth == 1 and "orders" in self.fixed:
                return self._project(matrix, values, delta, inputs)
            back = matrix.mT * delta if matrix.shape[1] == 1 else torch.bmm(matrix.mT, delta)
            delta = tanh_backward(back, values)
        self.layer_gradients[0][:, 0, :, :-1] = torch.bmm(delta, inputs.mT)
        self.layer_gradients[0][:, 0, :, -1] = delta.sum(dim=2)
        return None

    def _project(self, matrix: Tensor, hidden: Tensor, delta: Tensor, inputs: Tensor) -> None:
        """Each task's gradient by the shared layer, projected through their inner products."""
        runs, tasks = self.n_runs, self.n_tasks
        back = matrix.reshape(runs, tasks, -1, matrix.shape[2]).mT @ delta.view(
            runs, tasks, -1, delta.shape[2]
        )
        delta = (back * (1 - hidden.square())[:, None]).flatten(1, 2)
        own = torch.cat([torch.bmm(delta, inputs.mT), delta.sum(dim=2, keepdim=True)], dim=2)
        own = own.view(runs, tasks, -1)
        orders = self.fixed["orders"]
        is_met = torch.nn.functional.one_hot(orders[:, self.epoch % orders.shape[1]], tasks).float()
        self.epoch += 1
        met = torch.bmm(is_met, own)
        products, among_met = torch.bmm(met, own.mT), torch.bmm(met, met.mT)
        scales = (1 - is_met) / met.square().sum(dim=2, keepdim=True).clamp_(min=1e-30)
        removed = torch.empty(runs, tasks, tasks)
        for turn in range(tasks):
            torch.mul(products[:, turn].clamp(max=0), scales[:, turn], out=removed[:, turn])
            products.addcmul_(among_met[:, :, turn, None], removed[:, None, turn], value=-1)
        total = own.sum(dim=1) - (removed.sum(dim=2, keepdim=True) * met).sum(dim=1)
        self.layer_gradients[0][:, 0] = total.view(runs, *self.layer_gradients[0].shape[2:])


def train(network: Network, runs: list[Run], schedule: Schedule) -> np.ndarray:
    torch.set_flush_denormal(True)
    return train_batch(_HookedBatch(network, runs), schedule)
