"""Every built-in method keeps the contract, and every check catches a method that does not."""

from dataclasses import replace

import numpy as np
import pytest

from biaslearn import InputError, Network, methods, plugins
from biaslearn.cli import main
from biaslearn.methods.contract import checks
from biaslearn.methods.separate import Separate

BOTH_KERNELS = checks.trains_alike_in_the_fused_kernel_and_in_pure_jax
NO_TRAINING = checks.CHECKS[:5]


@pytest.mark.parametrize("name", methods.BUILT_IN)
def test_built_in_method_keeps_the_contract(name):
    subject = checks.Subject(methods.get(name))
    # Pure JAX compiles slowly. test_tape.py holds every built-in method's gradient to JAX's.
    for check in checks.CHECKS:
        if check is not BOTH_KERNELS and (subject.network.is_perceptron or check in NO_TRAINING):
            check(subject)


def breaking(**members):
    return type("Broken", (Separate,), members)()


def fitting(change):
    """A method that trains as `separate` does, on the same compiled program, but for a fault."""

    def fit(self, network, trials, schedule):
        return change(lambda trials: Separate().fit(network, trials, schedule), trials)

    return breaking(fit=fit)


def zero_for_missing(trial):
    return replace(trial, train=[replace(t, targets=np.nan_to_num(t.targets)) for t in trial.train])


class TwoFaced(Network):
    def outputs(self, weights, inputs, xp):
        return super().outputs(weights, inputs, xp) + (xp is np)


BROKEN = {
    checks.has_a_name_and_a_valid_grid: breaking(name="My Method"),
    checks.lists_distinct_json_candidates: breaking(candidates=lambda *_: [{}, {}]),
    checks.draws_its_start_from_the_given_generator: breaking(
        start=lambda self, rng, *rest: Separate().start(np.random.default_rng(), *rest)
    ),
    checks.has_networks_that_agree_in_numpy_and_jax: breaking(
        network=lambda self, base, *_: TwoFaced(base.n_inputs, base.hidden, base.n_outputs)
    ),
    checks.gives_the_right_shape_from_each_member: breaking(
        objective=lambda self, losses, *_: losses
    ),
    checks.has_finite_hooks_where_a_task_has_no_examples: breaking(
        combine=lambda self, rows, *_: rows / (rows**2).sum(axis=1, keepdims=True) ** 0.5
    ),
    BOTH_KERNELS: breaking(
        fit=lambda self, network, trials, schedule: Separate().fit(
            network,
            trials,
            replace(schedule, kernel="auto", momentum=0.9 * (schedule.kernel == "jax")),
        )
    ),
    checks.has_the_common_layers_that_it_declares: breaking(common_layers=lambda *_: 1),
    checks.learns_tasks_of_unequal_sizes_and_kinds: fitting(
        lambda fit, trials: fit([replace(t, task_weights=[0] * len(t.train)) for t in trials])
    ),
    checks.reports_the_scores_of_the_weights_it_returns: fitting(
        lambda fit, trials: [replace(f, weights=f.weights / 2) for f in fit(trials)]
    ),
    checks.gives_one_result_whatever_else_is_in_the_batch: fitting(
        lambda fit, trials: fit([replace(t, seed=i) for i, t in enumerate(trials)])
    ),
    checks.ignores_rows_with_no_label: fitting(
        lambda fit, trials: fit([zero_for_missing(t) for t in trials])
    ),
    checks.does_not_train_on_validation_labels: fitting(
        lambda fit, trials: fit([replace(t, train=t.validation) for t in trials])
    ),
}


@pytest.mark.parametrize("check", checks.CHECKS)
def test_check_can_fail(check):
    with pytest.raises((checks.BreachError, InputError)):
        check(checks.Subject(BROKEN[check]))


def test_command_names_the_line_that_failed(tmp_path, capsys, monkeypatch):
    monkeypatch.setenv(plugins.PLUGINS_VARIABLE, "")
    plugin = tmp_path / "faulty.py"
    plugin.write_text(
        "from biaslearn import Method\n"
        "class Faulty(Method):\n"
        "    name = 'faulty'\n"
        "    def start(self, rng, network, n_tasks, settings):\n"
        "        return settings['absent']\n"
    )
    assert main(["check-method", "faulty", "--plugin", str(plugin)]) == 1
    assert f"{plugin}, line 5: Faulty.start: KeyError: 'absent'" in capsys.readouterr().out
    assert main(["check-method", "no_such_method"]) == 2
