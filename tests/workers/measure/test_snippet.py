import json

import pytest

from tests.workers.engine import PullRequest, by_name
from workers.model.spec import ArmSpec

WAITING_THREAD = """
import threading
done = threading.Event()
thread = threading.Thread(target=done.wait)
thread.start()
"""
SWEEP = """
from lib import total
PARAMS = {"size": [128, 3000], "kind": ["a", "b"]}
def bench_total(size, kind): return total(size)
def bench_other(): return 1
"""


@pytest.fixture
def pull(tmp_path):
    slow = "def total(n):\n    return [sum(range(n)) for _ in range(10)][0]\n"
    return PullRequest(tmp_path, {"lib.py": slow}, {"lib.py": "def total(n):\n    return n * (n - 1) // 2\n"})


def test_a_huge_speed_up_is_reported_with_its_samples(pull):
    results = pull.run("python", SWEEP, filters=("total(size=3000, kind=a)",), budget_seconds=30)
    (row,) = results.rows
    assert (row.verdict, row.outputs, row.params) == ("faster", "same", {"size": "3000", "kind": "a"})
    assert row.low < row.ratio < row.high < 0.5
    assert row.memory.peak_bytes > 1e6
    assert results.noise_floor is not None
    lines = [json.loads(line) for line in (pull.out / "samples.jsonl").read_text().splitlines()]
    assert [(line["arm"], "control" in line) for line in lines] == [
        ("Main", False),
        ("PR", False),
        ("Main", True),
    ]
    assert len(lines[0]["rounds"]) == len(row.samples)
    assert json.loads((pull.out / "results.json").read_text())["rows"][0]["verdict"] == "faster"


def test_ratio_compares_an_axis_on_one_arm(pull):
    rows = pull.run("python", SWEEP, arms=pull.arms()[:1], ratio=("SIZE", "2^7")).rows
    assert [(row.params, row.against) for row in rows] == [
        ({"size": "3000", "kind": "a"}, ("size", "128")),
        ({"size": "3000", "kind": "b"}, ("size", "128")),
        ({}, None),
    ]
    assert rows[0].ratio > 3
    assert rows[2].verdict is None


def test_a_control_runs_even_when_the_filter_leaves_it_out(pull):
    rows = pull.run("python", SWEEP, filters=("*size=128, kind=b*",), controls=("other",)).rows
    assert [(row.name, row.control) for row in rows] == [("total", False), ("other", True)]


def test_three_arms_are_each_compared_with_the_first_and_get_their_own_variables(pull):
    arms = tuple(ArmSpec(name=value, env={"MODE": value}) for value in ("a", "b", "c"))
    code = "import os\ndef bench_mode(): return os.environ['MODE'] == 'c'"
    assert [(row.arm, row.outputs) for row in pull.run("python", code, arms=arms).rows] == [
        ("b", "same"),
        ("c", "differ"),
    ]


def test_sleeping_counts_as_time(pull):
    row = by_name(pull.run("python", "import time\ndef bench_nap(): time.sleep(0.003)"))["nap"]
    assert min(row.base_samples + row.samples) > 2e6


def test_the_waiting_side_is_frozen(pull):
    code = """
import threading, time
beats = []
def beat():
    while True:
        beats.append(time.monotonic())
        time.sleep(0.01)
threading.Thread(target=beat, daemon=True).start()
def bench_gap():
    time.sleep(0.3)
    assert max(b - a for a, b in zip(beats, beats[1:])) < 0.29, "frozen"
"""
    assert "AssertionError: frozen" in pull.run("python", code).model_dump_json()


def test_a_side_whose_thread_has_ended_is_not_left_frozen(pull):
    code = WAITING_THREAD + "def bench_joins():\n    done.set()\n    thread.join()\n"
    (row,) = pull.run("python", code).rows
    assert row.samples and not row.problem


@pytest.mark.parametrize(
    ("code", "options", "message"),
    [
        (WAITING_THREAD + "1 / 0", {}, "Loading the snippet exited with status 1"),
        (WAITING_THREAD + "raise SystemExit(3)", {}, "Loading the snippet exited with status 3"),
        ("x = 1", {}, "has no benchmark"),
        (SWEEP, {"filters": ("nope",)}, "--filter nope matches no benchmark. There are: total, other."),
        (SWEEP, {"controls": ("nope",)}, "-control nope matches no benchmark"),
        (SWEEP, {"ratio": ("size", "7")}, "its values are: 128, 3000"),
        ("PARAMS = {'n': range(1001)}\ndef bench_a(n): pass", {}, "more than 1,000 cases"),
        (
            "PARAMS = dict.fromkeys('abcde', range(9999))\ndef check_a(a, b, c, d, e): pass",
            {},
            "2,000,000 cases",
        ),
    ],
)
def test_a_run_that_cannot_measure_fails_with_the_cause(pull, code, options, message):
    assert message in pull.run("python", code, **options).failure.message
