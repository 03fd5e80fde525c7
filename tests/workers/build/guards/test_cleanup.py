"""What stays in the data folder."""

import os

import pytest

from app.demo.forge import wait_until
from tests.workers.build.guards.jobs import alive, step

pytestmark = pytest.mark.needs("bwrap")


def test_the_next_job_clears_up_after_a_killed_runner_but_not_a_live_one(machine):
    process = machine.start(step("build", "touch half; sleep 61"))
    (half,) = wait_until(lambda: list(machine.data.glob("builds/*/tree/half")))
    (scratch,) = (machine.data / "jobs").iterdir()
    assert machine.run().failure is None
    assert half.exists() and scratch.exists()

    tree = process.children(recursive=True)
    process.kill()
    wait_until(lambda: not alive([process, *tree]))
    assert machine.run().failure is None
    assert not scratch.exists()
    assert not list(machine.data.glob(f"builds/{half.parents[1].name}*"))


def test_a_kept_workspace_stays_for_a_day(own_machine):
    own_machine.run(options={"keep": True})
    own_machine.run()
    (kept,) = (own_machine.data / "jobs").iterdir()
    os.utime(kept / ".kept", (0, 0))
    own_machine.run()
    assert not kept.exists()


def test_mirrors_count_towards_the_cache_limit(own_machine):
    stale = own_machine.data / "mirrors/stale.git"
    stale.mkdir(parents=True)
    (stale / "pack").write_bytes(os.urandom(8 << 20))
    os.utime(stale, (0, 0))
    own_machine.run()
    assert stale.exists()
    own_machine.run(limits={"cache_bytes": 4 << 20})
    assert [path.name[:10] for path in own_machine.data.glob("mirrors/*.git")] == ["owner-name"]
    assert list(own_machine.data.glob("builds/*/tree"))
