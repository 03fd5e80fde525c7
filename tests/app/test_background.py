import pytest

from app.demo.forge import wait_until
from benchmarks.faults.services import POSTGRES
from tests.app.harness import command


def test_two_servers_share_a_database_and_one_carries_on_alone(start, database_url, pull):
    first = start(database_url=database_url, lease_seconds=8)
    wait_until(lambda: first.leads)
    second = start(database_url=database_url, lease_seconds=8)
    runner = second.runner()
    pull.comment(command())
    runner.take().complete()
    assert "faster" in second.reply(pull)
    assert not second.leads
    assert second.http.get(f"{second.url}/").text.count("PR is faster") == 1

    first.stop()
    pull.comment(command("-amd"))
    runner.take().complete()
    second.settle()
    assert [reply.body[:14] for reply in pull.replies] == ["**PR is faster"] * 2
    assert second.jobs == 2


@pytest.mark.needs(str(POSTGRES))
@pytest.mark.parametrize("database_url", ["postgresql"], indirect=True)
def test_a_job_outlives_the_database(start, cluster, database_url, pull):
    server = start(database_url=database_url)
    runner = server.runner()
    pull.comment(command())
    job = runner.take()
    service, _ = cluster
    service.kill()
    assert job.upload(job.archive()).status_code == 503
    assert server.http.get(f"{server.url}/healthz").status_code == 503
    service.restart()
    job.complete()
    pull.wait_for_reply("faster")
    assert len(pull.replies) == 1
