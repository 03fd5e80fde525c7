"""`benchbot runner` as a process, with the real server, when things go wrong."""

import os
import socket
import subprocess

import psutil
import pytest

from app.children import BENCHBOT
from app.demo import example
from app.demo.fleet import Fleet
from app.demo.forge import Forge, wait_until
from app.demo.replies import is_final, results_at, zip_links

# The build takes as long as the test wants: it ends when its `sleep` is killed.
CONFIG = 'build = "sleep 987 || true"\n'
COMMENT = example.COMMENT.replace("[20, 500]", "[500]")


@pytest.fixture
def forge(tmp_path):
    with Forge(tmp_path / "forge") as running:
        yield running


@pytest.fixture
def pull(forge):
    opened = example.open_example(forge)
    opened.repo.push({".benchbot.toml": CONFIG})
    return opened


@pytest.fixture
def fleet(forge, pull, tmp_path):
    with Fleet(tmp_path, forge.settings() | {"BENCHBOT_LEASE_SECONDS": "5"}) as running:
        running.start_server()
        forge.hooks.url = running.webhook_url
        yield running


def builds(runner):
    def is_build(process):
        try:
            return process.cmdline() == ["sleep", "987"]
        except psutil.Error:
            return False

    return list(filter(is_build, psutil.Process(runner.process.pid).children(recursive=True)))


def let_builds_end(runner, until):
    def step():
        for build in builds(runner):
            build.terminate()
            psutil.wait_procs([build], 10)
        return until()

    wait_until(step, 120)


def assert_one_result(pull):
    reply = pull.wait_for_reply(is_final)
    assert [row.verdict for row in results_at(*zip_links(reply.body)).rows] == ["faster"], reply.body
    assert pull.replies == [reply]


@pytest.mark.needs("bwrap")
def test_a_job_outlives_a_killed_runner_a_killed_server_and_a_sigterm(fleet, pull):
    first = fleet.start_runner("first")
    pull.comment(COMMENT)
    orphans = wait_until(lambda: builds(first))
    first.process.kill()
    wait_until(lambda: not any(build.is_running() and build.status() != "zombie" for build in orphans))

    second = fleet.start_runner("second")
    wait_until(lambda: builds(second))
    fleet.members[0].process.kill()
    second.process.terminate()
    second.wait_for_log("Stopping after the current job")
    let_builds_end(second, until=lambda: "Trying again" in second.log)
    fleet.start_server()
    assert second.process.wait(60) == 0
    assert_one_result(pull)


@pytest.mark.needs("bwrap")
def test_cancelling_ends_the_build_and_ctrl_c_gives_the_job_back(fleet, pull):
    runner = fleet.start_runner("first")
    comment = pull.comment(COMMENT)
    wait_until(lambda: builds(runner))
    comment.delete()
    runner.wait_for_log("Job 1: cancelled")
    assert builds(runner) == []

    comment = pull.comment(COMMENT)
    wait_until(lambda: builds(runner))
    runner.stop()
    assert (runner.process.returncode, "Job 2: given back" in runner.log) == (0, True)
    assert not is_final(pull.wait_for_reply(after=comment).body)


@pytest.mark.parametrize(
    ("options", "settings", "cause"),
    [
        ([], {"BENCHBOT_RUNNER_TOKEN": ""}, "Set BENCHBOT_RUNNER_TOKEN"),
        ([], {"BENCHBOT_SERVER_URL": "127.0.0.1"}, "must be an address"),
        ([], {"PATH": ""}, "bubblewrap (bwrap) is not installed"),
        (["--no-sandbox", "--label", "a/b"], {}, "'a/b' is not a label"),
    ],
)
def test_it_says_why_it_will_not_start(tmp_path, options, settings, cause):
    env = {"PATH": os.environ["PATH"], "BENCHBOT_DATA_DIR": str(tmp_path), "BENCHBOT_RUNNER_TOKEN": "token"}
    with socket.create_server(("127.0.0.1", 0)) as server:
        env |= {"BENCHBOT_SERVER_URL": f"http://127.0.0.1:{server.getsockname()[1]}", **settings}
        command = [*BENCHBOT, "runner", *options]
        done = subprocess.run(command, cwd=tmp_path, env=env, capture_output=True, text=True, timeout=60)
    assert done.returncode == 1
    assert cause in done.stderr
