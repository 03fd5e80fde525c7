from pathlib import Path

import pytest

from tests.workers.engine import PullRequest, by_name, checks
from workers.measure.outputs import same_within

SNIPPET = """
import os, random, lib
PARAMS = {"a": range(400), "b": range(250), "n": range(4)}
def check_grid(a, b): return lib.clamp(a - b)
def check_zero(): return lib.ZERO
def check_float(): return [1, lib.THIRD]
def check_raises(n): return lib.invert(n)
def check_crashes(n): return os.abort() if n == lib.CRASH else n
def check_random(b): return random.random() < 0.5
def check_typo(n): return lib.clmap(n)
def check_object(): return object()
def check_unordered(): return {"path": lib.__file__, "set": {"x", "y", "z"}}
def bench_nothing(): pass
def bench_wrong(n): return n == lib.CRASH
"""
MAIN = "clamp = lambda x: max(x, 0); ZERO = 0.0; THIRD = 1 / 3; CRASH = None; invert = lambda n: n and 1 / n"
CHANGE = "clamp = lambda x: min(max(x, 0), 397); ZERO = -0.0; THIRD = 1 - 2 / 3; CRASH = 1\n"
CHANGE += "invert = lambda n: 1 / n"


@pytest.fixture(scope="module")
def pull(tmp_path_factory):
    return PullRequest(Path(tmp_path_factory.mktemp("outputs")), {"lib.py": MAIN}, {"lib.py": CHANGE})


@pytest.fixture(scope="module")
def results(pull):
    return pull.run("python", SNIPPET)


def test_a_large_grid_names_the_count_and_the_first_case(results):
    grid = checks(results)["grid"]
    assert (grid.cases, grid.differing) == (100_000, 3)
    assert grid.first[0].model_dump() == {"params": {"a": "398", "b": "0"}, "base": "398", "value": "397"}
    assert "grid" not in by_name(results)


def test_floats_are_compared_bit_for_bit_unless_a_tolerance_is_given(pull, results):
    assert (checks(results)["zero"].differing, checks(results)["float"].differing) == (1, 1)
    assert checks(pull.run("python", SNIPPET, filters=("float",), tolerance=1e-9))["float"].differing == 0


def test_an_exception_or_a_crash_is_an_output_and_later_cases_still_run(results):
    raises, crashes = checks(results)["raises"], checks(results)["crashes"]
    assert (raises.differing, raises.first[0].base) == (1, "0")
    assert "ZeroDivisionError" in raises.first[0].value
    assert (crashes.differing, crashes.unchecked, crashes.first[0].params) == (1, 0, {"n": "1"})


def test_what_varies_or_is_not_plain_data_is_unchecked(results):
    assert checks(results)["random"].differing == 0
    assert checks(results)["random"].unchecked > 0
    assert checks(results)["object"].unchecked == 1
    assert by_name(results)["nothing"].outputs == "unchecked"


def test_each_arms_own_folder_is_no_difference(results):
    assert (checks(results)["unordered"].differing, checks(results)["unordered"].unchecked) == (0, 0)


def test_each_row_has_its_own_outcome(results):
    assert [row.outputs for row in results.rows if row.name == "wrong"] == ["same", "differ", "same", "same"]


@pytest.mark.parametrize(
    ("base", "value"), [("=1000000", "=1000001"), ("='1.0'", "='1.00001'"), ("=[1.0]", "=[1.0, 1.0]")]
)
def test_a_tolerance_applies_to_floats_alone(base, value):
    assert not same_within(base, value, 0.01)


def test_a_check_that_never_ran_proves_nothing(results):
    assert checks(results)["typo"].unchecked == 4
    (note,) = (note for note in results.notes if note.kind == "measure.check_always_fails")
    assert "clmap" in note.args["failure"]
