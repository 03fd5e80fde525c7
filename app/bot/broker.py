"""Nudging runners through Celery."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

from celery import Celery
from kombu import Connection

from app.settings import ServerSettings
from workers.model.queues import RUN_JOB_TASK, celery_config, queue_name


class BrokerUnavailableError(Exception):
    pass


class Broker:
    def __init__(self, settings: ServerSettings) -> None:
        self._celery = Celery("benchbot", set_as_current=False)
        self._celery.conf.update(celery_config(settings.broker_url, settings.data_dir))
        self._serverless = not settings.broker_url
        self._lock = threading.Lock()

    def prepare(self, pool: str) -> None:
        """Makes a serverless queue before its runners hear of it, as two processes doing so would collide."""
        if self._serverless:
            with self._connection() as connection:
                self._celery.amqp.queues[queue_name(pool)](connection.default_channel).declare()

    def send(self, pool: str, job_id: int) -> None:
        with self._connection() as connection:
            self._celery.send_task(
                RUN_JOB_TASK, args=(job_id,), queue=queue_name(pool), connection=connection, retry=False
            )

    @contextmanager
    def _connection(self) -> Iterator[Connection]:
        """A new one each time: jobs are rare, and a kept connection may have died with its broker."""
        try:
            with self._lock, self._celery.connection_for_write() as connection:
                connection.ensure_connection(max_retries=0)
                yield connection
        except Exception as error:  # each transport has errors of its own
            raise BrokerUnavailableError(f"{type(error).__name__}: {error}") from error
