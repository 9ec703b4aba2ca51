"""A method from outside the package: separate nets, with their weights halved."""

from biaslearn import Method


class Halved(Method):
    name = "halved"

    def start(self, rng, network, n_tasks, settings):
        return {"private": network.random_weights(rng, n_tasks)}, {}

    def weights(self, learned, fixed):
        return learned["private"] / 2
