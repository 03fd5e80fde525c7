"""Whole jobs, whose tools count their runs."""

import threading

import pytest

from tests.repos import Repo
from workers.build.sandbox import sandbox_problem
from workers.explain.costmodel.tools import Tools
from workers.job import run_job
from workers.model.site import Site
from workers.model.spec import ArmSpec, Commit, JobSpec, Options

pytestmark = pytest.mark.needs("llc-14", "llc-19", "llc")

# The wrappers are the same files on every commit, and only `version` tells them apart.
OWN_TOOLS = 'build = "mkdir -p bin && cp wrapper bin/opt && cp wrapper bin/llc && chmod +x bin/*"\n'
OWN_TOOLS += '[costmodel]\nbin = "bin"\n'
WRAPPER = '#!/bin/sh\nexec "${0##*/}-$(cat version)" "$@"\n'


@pytest.fixture
def repo(tmp_path):
    return Repo(tmp_path / "repo")


@pytest.fixture
def job(tmp_path, repo, monkeypatch):
    """Takes (commit, scope) for each arm. Returns the data file, and how often a tool ran."""
    runs, run = [], Tools.run
    monkeypatch.setattr(Tools, "run", lambda *arguments: runs.append(1) or run(*arguments))

    def go(*commits, config=OWN_TOOLS, data="data", cells="aarch64/int/sdiv/*/v4i32", env=None):
        arms = [
            ArmSpec(name=f"Arm {number}", commit=Commit(sha=sha), scope=scope, env=env or {})
            for number, (sha, scope) in enumerate(commits)
        ]
        options = Options(costmodel=True, filters=[cells])
        spec = JobSpec(
            repo="example/llvm", clone_url=str(repo.path), arms=arms, options=options, config=config
        )
        site, out = Site(tmp_path / data, not sandbox_problem()), tmp_path / "out"
        runs.clear()
        assert not run_job(spec, site, out, lambda *_: None, threading.Event()).failure
        return (out / "costmodel/aarch64.json").read_text(), len(runs)

    return go


def test_kept_readings_equal_fresh_ones_and_follow_a_push(job, repo):
    base = repo.commit({"wrapper": WRAPPER, "version": "14"}), "base"
    pull = repo.commit({"version": "19"}), "pr-1"
    pushed = repo.commit({"version": "14"}), "pr-1"

    fresh, runs = job(base, pull)

    assert job(base, pull) == (fresh, 0)
    after_push, runs_after_push = job(base, pushed)
    assert fresh != after_push == job(base, pushed, data="empty")[0]
    assert runs_after_push == runs / 2


def test_a_pull_requests_readings_serve_nobody_else(job, repo):
    sha = repo.commit({"wrapper": WRAPPER, "version": "19"})

    assert all(job((sha, scope))[1] for scope in ("pr-1", "pr-2", "base"))


def test_the_runners_tools_are_read_once_for_the_same_cells_and_variables(job, repo):
    base, pull = (repo.commit({"a": "1"}), "base"), (repo.commit({"a": "2"}), "pr-1")

    assert job(base, pull, config="")[1] == job(base, config="", data="empty")[1] > 0
    assert job(pull, config="")[1] == 0
    assert job(pull, config="", cells="aarch64/int/udiv/*/v4i32")[1]
    assert job(pull, config="", env={"ANYTHING": "1"})[1]


@pytest.mark.parametrize("end", ["kill -KILL $$", "echo LLVM ERROR: out of memory; exit 1"])
def test_readings_of_a_tool_that_lacked_resources_are_not_kept(job, repo, end):
    killed = WRAPPER.replace("exec", f'case "$*" in *-global-isel*) {end};; esac\nexec')
    base = repo.commit({"wrapper": killed, "version": "19"}), "base"

    first = job(base)

    assert job(base) == first and first[1]
