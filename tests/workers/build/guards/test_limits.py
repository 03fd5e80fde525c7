"""Floods, each bounded so that a broken guard does no harm, and the ends of a job."""

import socket
import time

import pytest

from app.demo.forge import wait_until
from tests.workers.build.guards.jobs import CANCELLED, alive, step
from workers.model.spec import Snippet

pytestmark = pytest.mark.needs("bwrap")

MB = 1 << 20
SMALL = {"memory_bytes": 128 * MB}
FLOODS = {
    "memory": ("dd if=/dev/zero of=/dev/null bs=400M count=1", SMALL, "0.125 GB of memory"),
    "shared out": (
        "for n in 1 2 3 4; do dd if=/dev/zero bs=60M count=1 | sleep 60 & done; wait",
        SMALL,
        "0.125 GB of memory",
    ),
    "memory file": (
        "exec 5>/dev/shm/f; rm /dev/shm/f; fallocate -l 512M /dev/fd/5; sleep 60",
        SMALL,
        "0.125 GB of memory",
    ),
    "processes": (
        "for n in $(seq 400); do sleep 60 & done; wait",
        {"processes": 30},
        "more than 30 processes",
    ),
    "disk": ("mkdir d; fallocate -l 512M d/f; chmod 0 d; sleep 60", {"disk_bytes": 64 * MB}, "GB to disk"),
    "nameless file": (
        "exec 5>f; rm f; fallocate -l 512M /dev/fd/5; sleep 60",
        {"disk_bytes": 64 * MB},
        "0.0625 GB to disk",
    ),
    "log": ("yes flood | head -c 20M", {"log_bytes": MB}, "printed more than 1 MB"),
}
DAEMONS = "(setsid sleep 61 &); (trap '' TERM; sleep 61) & echo started"


def sleepers(process):
    found = [child for child in alive(process.children(recursive=True)) if child.name() == "sleep"]
    return found if len(found) >= 3 else None


@pytest.mark.parametrize(("script", "limits", "message"), FLOODS.values(), ids=FLOODS.keys())
def test_a_flood_ends_its_job_and_leaves_nothing(machine, script, limits, message):
    assert message in machine.run(step("build", script), limits=limits).failure.message
    assert not list((machine.data / "jobs").iterdir())
    assert not list(machine.data.glob("builds/*/tree"))


def test_the_kernel_stops_what_is_faster_than_the_watchdog(machine):
    # The memory is asked for but never used, so the watchdog has nothing to see.
    script = """dd if=/dev/null of=/dev/null bs=2G count=1
prlimit --nproc=100000 true; echo raising gave $?; echo score $(cat /proc/self/oom_score_adj)
echo ceiling $(prlimit --nproc --output HARD --noheadings)"""
    assert machine.run(step("build", script), limits={"memory_bytes": 128 * MB, "processes": 30}).rows
    for line in ("memory exhausted", "[PR] raising gave 1", "[PR] score 1000"):
        assert line in machine.log
    assert 30 < int(machine.log.rpartition("[PR] ceiling")[2].split()[0]) < 5000


def test_a_benchmark_may_print(machine):
    code = "import sys\ndef bench_talk():\n    print('x' * 100_000)\n    print('y', file=sys.stderr)\n"
    results = machine.run(snippet=Snippet(language="python", code=code), limits={"log_bytes": MB})
    assert (results.failure, results.rows[0].name) == (None, "talk")


@pytest.mark.parametrize("sandbox", [True, False])
def test_cancelling_ends_the_whole_tree(machine, sandbox):
    process = machine.start(step("build", f"{DAEMONS}; sleep 61"), sandbox=sandbox)
    tree = wait_until(lambda: sleepers(process))
    process.terminate()
    wait_until(lambda: not alive(tree), 2)
    assert process.wait(30) == CANCELLED


@pytest.mark.parametrize("sandbox", [True, False])
def test_the_time_limit_ends_the_whole_tree(own_machine, sandbox):
    process = own_machine.start(
        step("build", f"{DAEMONS}; sleep 61"), sandbox=sandbox, limits={"job_seconds": 4}
    )
    tree = wait_until(lambda: sleepers(process))
    began = (own_machine.out / "logs").stat().st_mtime
    wait_until(lambda: not alive(tree), began + 4 + 2 - time.time())
    assert process.wait(30) == 0
    assert own_machine.results.failure.message == "The job passed its time limit of 4 s."


def test_the_time_limit_ends_a_fetch_that_hangs(own_machine):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        own_machine.clone_url = f"http://127.0.0.1:{silent.getsockname()[1]}/name.git"
        failure = own_machine.run(limits={"job_seconds": 0.5}).failure
    assert (failure.step, failure.message) == ("fetch", "The job passed its time limit of 0.5 s.")


@pytest.mark.parametrize("sandbox", [True, False])
def test_a_daemon_does_not_outlive_its_job(machine, sandbox):
    process = machine.start(step("build", f"{DAEMONS}; sleep 62; true"), sandbox=sandbox)
    tree = wait_until(lambda: sleepers(process))
    next(each for each in tree if each.cmdline()[-1] == "62").kill()
    assert process.wait(60) == 0
    assert (machine.results.failure, alive(tree)) == (None, [])
