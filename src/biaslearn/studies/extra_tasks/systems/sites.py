"""One outcome at hospitals of very different sizes, each with its own patients and risks."""

import numpy as np

from biaslearn.data.tasks import Loss, Task
from biaslearn.pipeline.kinds import Config
from biaslearn.studies.extra_tasks.systems.base import Arm, Sample, System
from biaslearn.studies.extra_tasks.systems.patients import CONDITIONS, Population, happens

_FEATURES, _VALIDATION_SHARE = 12, 0.25


def site_name(cases: int) -> str:
    return f"{cases} cases"


class Sites(System):
    """A quarter of each site's cases validate. The control shuffles all but the smallest site."""

    keys = ("site_cases", "test_rows")
    metric = "log_loss"
    seconds = 0.6

    def arms(
        self, config: Config, level: int, trial: int, rng: np.random.Generator
    ) -> dict[str, Arm]:
        population, sites = Population.draw(rng, _FEATURES), []
        for cases in config["site_cases"]:
            centre, base = rng.normal(0, 0.5, _FEATURES), rng.normal(-3, 0.5)
            risks, held = rng.normal(2, 0.7, CONDITIONS), round(_VALIDATION_SHARE * cases)
            parts = []
            for count in (cases - held, held, config["test_rows"]):
                features = centre + rng.normal(size=(count, _FEATURES))
                outcomes = happens(rng, base + population.conditions(features) @ risks)
                parts.append(Task(features, outcomes, Loss.LOGISTIC))
            sites.append(parts)
        train, validation, test = zip(*sites, strict=True)
        sample = Sample([site_name(n) for n in config["site_cases"]], train, validation, test)
        return {
            "separate": Arm(sample, "alone"),
            "pooled": Arm(sample, "pooled"),
            "shared": Arm(sample, "together"),
            "shuffled": Arm(sample.shuffled(rng), "main"),
        }
