import pytest

from app.demo.forge.threads import wait_until
from app.github.errors import ForgeRefusedError
from tests.app.harness import command, row
from workers.model.results import Failure


def test_a_status_fails_on_a_regression_only_when_the_config_asks(server, runner, repo, pull):
    def state(**results):
        pull.comment(command("-amd"))
        runner.take().complete(**results)
        server.settle()
        return repo.statuses[-1]["state"]

    broken = Failure(step="build", message="make failed.")
    assert [state(rows=[row(1.5)]), state(failure=broken)] == ["success", "error"]
    repo.push({".benchbot.toml": "fail_on_regression = true"})
    assert state(rows=[row(0.5), row(1.5, "control", control=True)]) == "success"
    assert [state(failure=broken), state(rows=[row(1.5)])] == ["failure", "failure"]
    last = repo.statuses[-1]
    assert (last["sha"], last["context"], last["description"]) == (
        pull.head_sha,
        "benchbot / amd",
        "Slower in 1 row",
    )
    assert sum(status["state"] != "pending" for status in repo.statuses) == 5


def test_a_status_is_pending_until_its_job_ends_or_is_cancelled(server, runner, repo, pull):
    def states():
        server.settle()
        return [status["state"] for status in repo.statuses]

    comment = pull.comment(command())
    assert states() == ["pending"]
    job = runner.take()
    assert states() == ["pending"]
    job.complete()
    assert states() == ["pending", "success"]
    repo.push({".benchbot.toml": "fail_on_regression = true"})
    comment.edit(command("-budget 5"))
    assert states()[2:] == ["pending"]
    pull.comment("@benchbot cancel")
    assert states()[2:] == ["pending", "failure"]
    assert "cancelled" in repo.statuses[-1]["description"]


def test_a_job_that_ends_while_its_pending_status_is_posted_still_gets_its_verdict(
    server, runner, repo, pull, monkeypatch
):
    post = server.bot.forge.post_check

    def post_slowly(*arguments):
        if not repo.statuses:
            runner.take().complete()
        return post(*arguments)

    monkeypatch.setattr(server.bot.forge, "post_check", post_slowly)
    pull.comment(command())
    server.settle()
    assert [status["state"] for status in repo.statuses] == ["pending", "success"]


def test_a_thread_that_refuses_the_reply_still_gets_its_check(server, runner, repo, pull, monkeypatch):
    def refuse(*_):
        raise ForgeRefusedError(403, "The conversation is locked.")

    pull.comment(command())
    server.settle()
    monkeypatch.setattr(server.bot.forge, "edit_comment", refuse)
    runner.take().complete()
    wait_until(lambda: repo.statuses[1:])
    assert [status["state"] for status in repo.statuses] == ["pending", "success"]


@pytest.mark.parametrize("forge", ["app"], indirect=True)
def test_an_app_completes_the_check_run_that_it_began(server, runner, repo, pull):
    pull.comment(command())
    server.settle()
    assert [(check["status"], check.get("conclusion")) for check in repo.check_runs] == [
        ("in_progress", None)
    ]
    runner.take().complete()
    server.settle()
    assert [(check["status"], check["conclusion"]) for check in repo.check_runs] == [("completed", "success")]


@pytest.mark.parametrize("forge", ["app"], indirect=True)
def test_an_app_posts_a_check_run_after_an_outage_and_replies_without_the_permission(
    server, runner, forge, repo, pull
):
    for status, times in ((502, 1), (403, 1000)):
        forge.faults.fail("check-runs", status=status, times=times)
        pull.comment(command())
        runner.take().complete()
        assert "faster" in server.reply(pull)
    (check,) = repo.check_runs
    assert (check["head_sha"], check["conclusion"]) == (pull.head_sha, "success")
    assert check["output"]["summary"].startswith("**PR is faster**")
