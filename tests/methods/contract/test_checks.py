"""Every built-in method keeps the contract, and every check catches a method that does not."""

from dataclasses import replace

import numpy as np
import pytest

from biaslearn import methods, plugins
from biaslearn.cli import main
from biaslearn.methods.contract import checks
from biaslearn.methods.separate import Separate


@pytest.mark.parametrize("name", methods.BUILT_IN)
def test_built_in_method_keeps_the_contract(name):
    assert {check: why for check, why in checks.run_checks(methods.get(name)) if why} == {}


def breaking(**members):
    return type("Broken", (Separate,), members)()


def fitting(change):
    """A method that trains as `separate` does, on the same compiled program, but for a fault."""

    def fit(self, network, trials, schedule):
        return change(lambda trials: Separate().fit(network, trials, schedule), trials)

    return breaking(fit=fit)


def zero_for_missing(trial):
    return replace(trial, train=[replace(t, targets=np.nan_to_num(t.targets)) for t in trial.train])


BROKEN = {
    checks.has_a_name_and_a_valid_grid: breaking(name="My Method"),
    checks.lists_distinct_json_candidates: breaking(candidates=lambda *_: [{}, {}]),
    checks.draws_its_start_from_the_given_generator: breaking(
        start=lambda self, rng, *rest: Separate().start(np.random.default_rng(), *rest)
    ),
    checks.gives_each_task_weights_and_one_penalty: breaking(
        penalty=lambda self, learned, fixed: learned["private"] ** 2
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
    with pytest.raises(checks.BreachError):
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
    assert f"{plugin}, line 5: KeyError: 'absent'" in capsys.readouterr().out
    assert main(["check-method", "no_such_method"]) == 2
