import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
from celery import Celery

from app.demo.forge import wait_until
from workers.model import local_transport
from workers.model.queues import celery_config


@pytest.fixture
def celery(tmp_path):
    with Celery(set_as_current=False, config_source=celery_config(None, tmp_path)) as celery:
        yield celery


def send(celery, queue, number):
    with celery.connection_for_write() as connection:
        celery.send_task("any", (number,), queue=queue, connection=connection)


def receive(celery, queue, seconds):
    numbers = []
    with celery.connection_for_read() as connection:
        callbacks = [lambda body, _: numbers.extend(body[0])]
        with connection.Consumer([celery.amqp.queues[queue]], callbacks=callbacks, no_ack=True):
            connection.drain_events(timeout=seconds)
    return numbers


@pytest.fixture
def empty_queries(monkeypatch):
    queues, get = [], local_transport.Channel._get

    def counted(channel, queue, **_):
        try:
            return get(channel, queue)
        except Exception:
            queues.append(queue)
            raise

    monkeypatch.setattr(local_transport.Channel, "_get", counted)
    return queues


def test_an_idle_reader_does_not_poll(celery, empty_queries):
    send(celery, "other", 1)
    with pytest.raises(TimeoutError):
        receive(celery, "idle", 0.3)
    assert empty_queries == ["idle"]


def test_every_waiting_reader_is_woken_by_its_own_message(celery, empty_queries):
    queues = ["a", "b", "c"]
    for queue in queues:
        send(celery, queue, 0)
        receive(celery, queue, 0)
    with ThreadPoolExecutor(len(queues)) as pool:
        readers = [pool.submit(receive, celery, queue, 60) for queue in queues]
        wait_until(lambda: set(empty_queries) == set(queues))
        for number, (queue, reader) in enumerate(zip(queues, readers, strict=True)):
            send(celery, queue, number)
            assert reader.result(30) == [number]


def test_delivered_messages_are_not_kept(celery, tmp_path):
    send(celery, "waiting", 7)
    for number in range(5):
        send(celery, "busy", number)
        assert receive(celery, "busy", 0) == [number]
    with closing(sqlite3.connect(tmp_path / "queue.sqlite")) as database:
        assert database.execute("SELECT count(*) FROM kombu_message").fetchone() == (2,)
    assert receive(celery, "waiting", 0) == [7]
