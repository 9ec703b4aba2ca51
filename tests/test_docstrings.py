import doctest
import inspect

import pytest

import biaslearn


@pytest.mark.parametrize("name", biaslearn.__all__)
def test_each_public_name_has_an_example_that_runs(name):
    value = getattr(biaslearn, name)
    tests = doctest.DocTestFinder().find(value, name, globs=vars(inspect.getmodule(value)).copy())
    assert [test for test in tests if test.name == name and test.examples]
    runner = doctest.DocTestRunner()
    assert sum(runner.run(test).failed for test in tests) == 0
