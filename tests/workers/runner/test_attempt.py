import errno
import threading

import pytest

from app.demo.forge import wait_until
from workers.model.protocol import Finish
from workers.model.site import Site
from workers.runner.attempt import Attempt


@pytest.fixture
def attempt(client, engine, tmp_path):
    return Attempt(7, client, Site(tmp_path), engine)


def start(attempt, engine):
    thread = threading.Thread(target=attempt.run, args=("pool",))
    thread.start()
    assert engine.started.wait(30)
    return thread


def test_a_job_reports_progress_uploads_and_cleans_up(attempt, engine, server, tmp_path):
    (tmp_path / "outgoing/out").mkdir(parents=True)
    (tmp_path / "outgoing/out/of-a-killed-job").write_text("")
    thread = start(attempt, engine)
    wait_until(lambda: len(server.heartbeats) > 3)
    engine.proceed.set()
    thread.join()
    assert ("build", "Main") in {(beat.step, beat.detail) for beat in server.heartbeats}
    assert "".join(beat.log for beat in server.heartbeats) == "Compiling\n"
    assert server.archive.namelist() == ["results.json", "logs/job.log"]
    assert server.finishes == [Finish()]
    assert engine.site.git_token == "read"
    assert list(tmp_path.iterdir()) == []


def test_every_request_outlasts_a_failing_server(attempt, engine, server):
    server.statuses.update(claim=[502], heartbeat=[500, 500], artifact=[503, 507], finish=[502])
    thread = start(attempt, engine)
    wait_until(lambda: len(server.heartbeats) > 3)
    engine.proceed.set()
    thread.join()
    assert server.bodies["claim"][0] == server.bodies["claim"][1]
    assert "".join(beat.log for beat in server.heartbeats[2:]) == "Compiling\n"
    assert server.archive.testzip() is None
    assert (len(server.bodies["artifact"]), server.finishes) == (3, [Finish(), Finish()])


def test_a_job_that_is_not_ours_does_not_run(attempt, engine, server):
    server.statuses["claim"] = [409]
    attempt.run("pool")
    assert not engine.started.is_set()


@pytest.mark.parametrize("status", [None, 409, 401], ids=["cancelled", "stale lease", "revoked"])
def test_an_unwanted_job_stops_and_sends_nothing(attempt, engine, server, status):
    server.cancel = status is None
    server.statuses["heartbeat"] = [status] if status else []
    attempt.run("pool")
    assert engine.started.is_set()
    assert server.bodies["artifact"] == server.finishes == []


def test_a_job_can_be_given_back(attempt, engine, server):
    thread = start(attempt, engine)
    attempt.give_back()
    thread.join()
    assert server.finishes == [Finish(give_back=True)]


@pytest.mark.parametrize("status", [413, 507])
def test_a_zip_that_never_arrives_is_a_failure(attempt, engine, server, monkeypatch, status):
    monkeypatch.setattr("workers.runner.attempt.DELIVERY_SECONDS", 0)
    server.statuses["artifact"] = [status]
    engine.proceed.set()
    attempt.run("pool")
    assert server.finishes[0].failure.step == "upload"
    assert str(status) in server.finishes[0].failure.excerpt


@pytest.mark.parametrize(
    ("error", "cause"),
    [(OSError(errno.ENOSPC, "No space left on device"), "No space left"), (KeyError("a secret"), "KeyError")],
)
def test_a_crash_is_answered_without_its_details(attempt, engine, server, error, cause):
    engine.error = error
    engine.proceed.set()
    attempt.run("pool")
    failure = server.finishes[0].failure
    assert failure.step == "build"
    assert cause in failure.message
    assert "a secret" not in failure.model_dump_json()
