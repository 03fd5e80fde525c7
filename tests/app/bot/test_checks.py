import pytest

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
    assert len(repo.statuses) == 5


@pytest.mark.parametrize("forge", ["app"], indirect=True)
def test_an_app_posts_a_check_run_after_an_outage_and_replies_without_the_permission(
    server, runner, forge, repo, pull
):
    for status in (502, 403):
        forge.faults.fail("check-runs", status=status)
        pull.comment(command())
        runner.take().complete()
        assert "faster" in server.reply(pull)
    (check,) = repo.check_runs
    assert (check["head_sha"], check["conclusion"]) == (pull.head_sha, "success")
    assert check["output"]["summary"].startswith("**PR is faster**")
