import socket
import subprocess

import pytest
import redis
from sqlalchemy import update

from app.demo.forge import wait_until
from app.store.tables import Job, Pool
from tests.app.harness import command


def change(server, table, *where, **values):
    with server.bot.database.write() as session:
        session.execute(update(table).where(*where).values(**values))


def silence(server, runner):
    change(server, Pool, Pool.name == runner.welcome.pool, seen_at=Pool.seen_at - 600)


def test_native_goes_before_emulated_and_then_the_shorter_queue(server, pull):
    emulated = server.runner("arm64", "qemu", emulated=True)
    pools = [server.runner("arm64", name).welcome.pool for name in ("ampere", "graviton")]
    for _ in range(4):
        pull.comment(command("-arm64"))
    server.settle()
    assert [server.count(Job, Job.pool == pool) for pool in pools] == [2, 2]
    pull.comment(command("-qemu"))
    assert emulated.take().id == 5


def test_no_target_means_the_default_pool(start, pull):
    server = start(default_target="intel")
    pools = [server.runner(label).welcome.pool for label in ("amd", "intel")]
    pull.comment(command())
    pull.comment(command())
    server.settle()
    assert [server.count(Job, Job.pool == pool) for pool in pools] == [0, 2]


def test_an_offline_target_waits_until_any_matching_runner_comes(server, runner, pull):
    silence(server, runner)
    pull.comment(command("-amd"))
    assert server.reply(pull).startswith("**Waiting**: no runner for this target is online.")
    server.runner("amd", "newer").take().complete()
    assert "faster" in server.reply(pull)


def test_a_job_waits_for_a_first_runner_but_not_for_ever(start, pull):
    server = start(lease_seconds=0.4)
    pull.comment(command())
    assert server.reply(pull).startswith("**Waiting**: no runner is online.")
    change(server, Job, queued_at=0)
    pull.wait_for_reply("**Failed**: no runner came online")


def test_a_lost_message_is_sent_again(start, pull):
    runner = start(lease_seconds=0.4).runner()
    pull.comment(command())
    assert runner.next_message() == runner.next_message()


def test_a_silent_runner_loses_its_job_a_bounded_number_of_times(start, pull):
    server = start(lease_seconds=0.3)
    runner = server.runner()
    pull.comment(command())
    attempts = [runner.take() for _ in range(3)]
    assert attempts[0].upload(attempts[0].archive()).status_code == 409
    assert attempts[1].finish().status_code == 409
    pull.wait_for_reply("**Failed**: the runner went silent in each of 3 attempts")
    assert len(pull.replies) == 1


def test_a_restart_does_not_take_a_job_from_a_live_runner(server, runner, pull):
    pull.comment(command())
    job = runner.take()
    server.stop()
    change(server, Job, lease_ends_at=0)
    server.start()
    pull.comment(command())
    assert runner.take().id != job.id
    job.complete()


@pytest.mark.needs("redis-server")
def test_a_job_is_sent_once_the_broker_is_back(start, pull, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    server = start(broker_url=f"redis://127.0.0.1:{port}/0")
    runner = server.runner()
    pull.comment(command())
    assert server.reply(pull).startswith("**Queued**")
    arguments = ["--bind", "127.0.0.1", "--port", str(port), "--save", ""]
    with subprocess.Popen(["redis-server", *arguments], cwd=tmp_path) as process:
        try:
            wait_until(lambda: server.count(Job, Job.sent_at > 0))
            with redis.Redis("127.0.0.1", port) as client:
                assert client.llen(runner.welcome.queue) == 1
        finally:
            process.terminate()


def test_a_server_that_was_down_for_a_day_gives_runners_time_to_return(server, runner, pull):
    pull.comment(command())
    server.settle()
    server.stop()
    silence(server, runner)
    change(server, Job, queued_at=Job.queued_at - 2 * 24 * 3600)
    server.start()
    wait_until(lambda: server.count(Job, Job.offline))
    assert server.reply(pull).startswith("**Waiting**")
