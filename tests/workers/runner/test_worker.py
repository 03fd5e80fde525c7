import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import pytest
import redis
from celery import Celery

from app.demo.forge import wait_until
from app.demo.loopback import free_port
from tests.e2e.services import redis_server
from tests.workers.runner.scripted import QUEUE
from workers.machine import detect_machine
from workers.model.protocol import Finish, Hello
from workers.model.queues import RUN_JOB_TASK, celery_config
from workers.model.site import Site
from workers.runner.client import TokenRefusedError
from workers.runner.worker import Runner


@pytest.fixture
def start(client, engine, tmp_path):
    @contextmanager
    def started(broker_url=None, **options):
        hello = Hello(labels=("linux",), machine=detect_machine(None))
        runner = Runner(client, hello, Site(tmp_path), engine, celery_config(broker_url, tmp_path))
        with ThreadPoolExecutor(1) as pool:
            try:
                yield runner, pool.submit(runner.run, **options)
            finally:
                runner.abort()
        wait_until(lambda: all(thread.name != "celery" for thread in threading.enumerate()))

    return started


@pytest.fixture
def send(tmp_path):
    def send_ids(*ids, broker_url=None):
        with Celery(set_as_current=False, config_source=celery_config(broker_url, tmp_path)) as celery:
            for job_id in ids:
                celery.send_task(RUN_JOB_TASK, (job_id,), queue=QUEUE)

    return send_ids


def test_it_waits_for_the_server_runs_the_queue_and_exits_when_idle(start, send, server, engine):
    server.statuses["hello"] = [502]
    engine.proceed.set()
    send(1, "../hello", 2)
    with start(idle_seconds=3) as (_, running):
        running.result(30)
    assert server.claimed == ["1", "2"]
    assert server.finishes == [Finish(), Finish()]


def test_draining_finishes_the_job_and_takes_no_other(start, send, server, engine):
    send(1, 2)
    with start() as (runner, running):
        assert engine.started.wait(30)
        runner.drain()
        engine.proceed.set()
        running.result(30)
    assert (server.claimed, server.finishes) == (["1"], [Finish()])
    with start():
        wait_until(lambda: server.claimed == ["1", "2"])


def test_a_revoked_token_ends_the_runner(start, server):
    with start() as (_, running):
        wait_until(lambda: server.bodies["hello"][1:])
        server.statuses["hello"] = [401]
        assert isinstance(running.exception(30), TokenRefusedError)


@pytest.mark.needs("redis-server")
def test_a_busy_runner_leaves_the_next_job_in_redis(start, send, server, engine):
    with redis_server() as url, start(url) as (runner, running):
        send(1, 2, broker_url=url)
        wait_until(lambda: len(server.heartbeats) > 10)
        assert redis.Redis.from_url(url).llen(QUEUE) == 1
        runner.abort()
        running.result(30)
    assert server.finishes == [Finish(give_back=True)]


@pytest.mark.needs("redis-server")
def test_it_carries_on_when_redis_dies_during_a_job_and_comes_back_empty(start, send, server, engine, caplog):
    port = free_port()
    with start(f"redis://:password@127.0.0.1:{port}/0"):
        with redis_server(port) as url:
            send(1, broker_url=url)
            assert engine.started.wait(30)
        engine.proceed.set()
        wait_until(lambda: "Couldn't ack" in caplog.text)
        with redis_server(port):
            send(2, broker_url=url)
            wait_until(lambda: len(server.finishes) == 2)
    assert server.claimed == ["1", "2"]
