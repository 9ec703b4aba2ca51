"""A new family of tasks and a new way of sharing, in one plug-in."""

import numpy as np

from biaslearn import Method, TaskFamily


class DoseResponse(TaskFamily):
    """Each task is a clinic. Its patients respond to a drug much as they do elsewhere."""

    name = "dose_response"
    kind = "regression"

    def tasks(self, rng, n):
        return [{"potency": rng.normal(0, 0.2), "top": rng.normal(2, 0.1)} for _ in range(n)]

    def inputs(self, rng, n):
        # The columns are the dose, the patient's weight, and four that do not matter.
        return rng.normal(size=(n, 6))

    def labels(self, task, inputs, rng):
        exposure = 2 * inputs[:, 0] - inputs[:, 1] + task["potency"]
        return task["top"] / (1 + np.exp(-2 * exposure)) + rng.normal(0, 0.5, len(inputs))


class PullToMean(Method):
    """Each task has its own net, and a penalty pulls all of the nets towards their mean."""

    name = "pull_to_mean"

    def candidates(self, grid, network, n_tasks):
        return [{"pull": pull} for pull in (0.01, 0.1, 1.0)]

    def start(self, rng, network, n_tasks, settings):
        nets = network.random_weights(rng, 1).repeat(n_tasks, axis=0)
        return {"nets": nets}, {"pull": settings["pull"]}

    def weights(self, learned, fixed):
        return learned["nets"]

    def penalty(self, learned, fixed):
        offsets = learned["nets"] - learned["nets"].mean(axis=0)
        return fixed["pull"] * (offsets**2).sum(axis=1).mean()
