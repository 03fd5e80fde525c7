"""pytest-benchmark suites in live pairs, each with a change far larger than any noise."""

import re

import pytest

from app.scaffold.findings import survey
from app.scaffold.tree import Tree
from tests.repos import Repo
from tests.workers.measure.suite.jobs import by_name, compare, notes, suite
from workers.build.sandbox import sandbox_problem

RUN = "python -m pytest --benchmark-json={out}"
WORK = {"work.py": "WORK = 100"}
MORE_WORK = {"work.py": "WORK = 10_000"}
PLAIN = """
from work import WORK

def test_sum(benchmark):
    assert benchmark(sum, range(WORK), start=1) > 1
"""
AWKWARD = """
import functools, gc, os, socket, threading, time
import pytest
from work import WORK

CORES = os.sched_getaffinity(0)

@pytest.fixture(scope="module")
def server():
    with socket.create_server(("127.0.0.1", 18_765)), open("lock", "x"):
        yield
    os.remove("lock")

def test_sleeps(benchmark, server):
    benchmark(time.sleep, WORK / 5e6)

def test_pedantic(benchmark):
    benchmark.pedantic(lambda items: sum(items.pop()), setup=lambda: (([range(WORK)],), {}), rounds=20)

def test_undoes_its_setting(benchmark):
    gc.disable()
    assert benchmark(sum, range(WORK)) and benchmark.stats
    gc.enable()

def test_beside_a_thread(benchmark, server):
    assert gc.isenabled()
    done = threading.Event()
    thread = threading.Thread(target=done.wait)
    thread.start()
    try:
        benchmark(sum, range(WORK))
    finally:
        done.set()
        thread.join()

@pytest.mark.benchmark(disable_gc=True)
def test_without_collections(benchmark):
    assert os.sched_getaffinity(0) == CORES
    benchmark(lambda: gc.isenabled() or sum(range(WORK)))

def test_makes_its_pool_on_first_use(benchmark):
    pool = functools.cache(lambda: os.sched_getaffinity(0))
    benchmark(lambda: sum(range(WORK)) / (pool() == CORES))

@pytest.mark.benchmark(timer=time.process_time)
def test_own_clock(benchmark):
    benchmark(sum, range(WORK))

def test_fails_in_turns(benchmark):
    benchmark(lambda: sum(range(WORK)) / ("BENCHBOT_SEED" not in os.environ))

def test_last(benchmark):
    assert gc.isenabled()
    benchmark(sum, range(WORK))
"""
CONFTEST = """
import os

def pytest_configure():
    os.mkdir("running")

def pytest_unconfigure():
    os.rmdir("running")
"""


def measured(tmp_path, tests, run=RUN, files=None, **options):
    """The rows by test, and the tests that took turns."""
    config = suite(run, "pytest-benchmark", 'requirements = ["pytest", "pytest-benchmark"]')
    results = compare(
        tmp_path, {"test_work.py": tests, **WORK, **(files or {})}, MORE_WORK, config, **options
    )
    rows = {row.name.partition("::test_")[2]: row for row in by_name(results).values()}
    # The samples would not tell, since a round on a busy machine may end after one turn.
    log = (tmp_path / "out/logs/job.log").read_text()
    live = set(re.findall(r"::test_(\w+): [1-9]\d* rounds of \d+ turns", log))
    return results, rows, live


def test_the_command_from_init_takes_turns_even_where_settings_disable_benchmarks(tmp_path):
    files = {"pytest.ini": "[pytest]\naddopts = --benchmark-disable\n", "test_work.py": PLAIN}
    run = survey(Tree.of(Repo(tmp_path / "surveyed", files).path)).suites["pytest"].run
    _, rows, live = measured(tmp_path, PLAIN, run, files, attempts=2)
    assert live == {"sum"} and rows["sum"].ratio > 10 and len(rows["sum"].samples) >= 2


@pytest.mark.skipif(bool(sandbox_problem()), reason="only sandboxes let both sides listen on one port")
def test_only_benchmarks_that_cannot_take_turns_are_left_to_the_tool(tmp_path):
    _, rows, live = measured(tmp_path, AWKWARD, files={"conftest.py": CONFTEST}, budget_seconds=0.5)
    assert set(rows) - live == {"pedantic", "own_clock", "fails_in_turns"}
    assert len(rows) == 9 and all(row.ratio > 3 for row in rows.values())


def test_sides_that_would_not_fit_in_memory_together_run_apart(tmp_path):
    tests = f"DATA = b'x' * (150 << 20)\n{PLAIN}"
    _, rows, live = measured(tmp_path, tests, memory_bytes=450 << 20, budget_seconds=0.5)
    assert not live and rows["sum"].ratio > 10


@pytest.mark.parametrize(
    "run",
    [f"PYTHONPATH=. {RUN}", f"python wrap.py {RUN}", f"{RUN} --benchmark-max-time=0.02"],
    ids=["own path", "closed channel", "own time"],
)
def test_a_command_that_rules_turns_out_is_timed_by_the_tool(tmp_path, run):
    wrapper = {"wrap.py": "import subprocess, sys; subprocess.run(sys.argv[1:], check=True)"}
    results, rows, live = measured(tmp_path, PLAIN, run, wrapper, budget_seconds=0.5)
    assert not live and rows["sum"].ratio > 10
    assert notes(results) == (set() if "max-time" in run else {"suite.timed_apart"})
