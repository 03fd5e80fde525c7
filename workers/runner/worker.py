"""The runner: a Celery worker that takes one job at a time from its pool's queue."""

import fcntl
import logging
import math
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

from celery import Celery
from celery.worker import state as celery_state

from workers.model.protocol import Hello, Welcome
from workers.model.queues import RUN_JOB_TASK
from workers.model.site import Site
from workers.runner.attempt import Attempt, Engine
from workers.runner.client import RejectedError, ServerClient, UnreachableError, persist

TICK_SECONDS = 0.2
# Touched whenever the server answers a hello, for health checks.
ALIVE_FILE = "alive"

log = logging.getLogger(__name__)


class WorkerStoppedError(Exception):
    """The Celery worker ended although nobody asked it to."""


class Runner:
    """`run` supervises from the calling thread. Jobs run in the Celery worker's thread.

    `drain` and `abort` are safe in a signal handler, since the supervisor polls and holds no lock of theirs.
    """

    def __init__(
        self, client: ServerClient, hello: Hello, site: Site, engine: Engine, celery_config: dict[str, Any]
    ) -> None:
        self._client = client
        self._hello = hello
        self._site = site
        self._engine = engine
        self._celery = Celery("benchbot", set_as_current=False, config_source=celery_config)
        self.draining = False
        self._busy = threading.Lock()
        self._attempt: Attempt | None = None
        self._idle_since = 0.0

    def drain(self) -> None:
        """Takes no more jobs. `run` returns once the current one is finished."""
        self.draining = True

    def abort(self) -> None:
        """Like `drain`, but the current job goes back to the queue."""
        self.drain()
        if attempt := self._attempt:
            attempt.give_back()

    def run(self, idle_seconds: float = math.inf) -> None:
        self._site.data_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
        try:
            welcome = persist(self._greet, math.inf, lambda: self.draining)
        except UnreachableError:
            return
        log.info("Ready in pool %s, with the labels %s.", welcome.pool, ", ".join(self._hello.labels))
        self._idle_since = time.monotonic()
        with self._consuming(welcome) as consumer:
            self._supervise(consumer, welcome.hello_seconds, idle_seconds)

    def _greet(self) -> Welcome:
        welcome = self._client.hello(self._hello)
        # A full disk fails jobs, each with a message, but must not stop the runner.
        with suppress(OSError):
            (self._site.data_dir / ALIVE_FILE).touch()
        return welcome

    def _supervise(self, consumer: threading.Thread, hello_seconds: float, idle_seconds: float) -> None:
        greeted = time.monotonic()
        while not self.draining:
            time.sleep(TICK_SECONDS)
            if not consumer.is_alive():
                raise WorkerStoppedError("The Celery worker stopped; the lines above say why.")
            if not self._busy.locked() and time.monotonic() - self._idle_since > idle_seconds:
                log.info("No job for %g s.", idle_seconds)
                return
            if time.monotonic() - greeted > hello_seconds:
                greeted = time.monotonic()
                try:
                    self._greet()
                except (UnreachableError, RejectedError) as error:
                    log.warning("%s", error)

    @contextmanager
    def _consuming(self, welcome: Welcome) -> Iterator[threading.Thread]:
        @self._celery.task(name=RUN_JOB_TASK, shared=False)
        def run_job(job_id: object) -> None:
            self._take(job_id, welcome)

        # The solo pool reads no message while a job runs, so none waits behind a busy runner.
        # A bare WorkController leaves signals and logging to the caller.
        controller = self._celery.WorkController(
            pool="solo",
            concurrency=1,
            # With a limit, an acknowledgement that is lost with the broker would stop all reading.
            prefetch_multiplier=0,
            queues=[welcome.queue],
            without_heartbeat=True,
            without_mingle=True,
            without_gossip=True,
        )

        def consume() -> None:
            self._celery.set_current()
            controller.start()

        celery_state.should_stop = None
        consumer = threading.Thread(target=consume, name="celery", daemon=True)
        consumer.start()
        try:
            yield consumer
        finally:
            self.drain()
            celery_state.should_stop = 0  # type: ignore[assignment]  # an exit status
            if self._busy.locked():
                log.info("Stopping after the current job. Another signal gives it back to the queue.")
            with self._busy:
                log.info("Stopped.")
            # An idle consumer can take seconds to notice, and holds nothing that is worth the wait.
            consumer.join(TICK_SECONDS)

    def _take(self, job_id: object, welcome: Welcome) -> None:
        # The id goes into a URL, and the broker is not trusted.
        if type(job_id) is not int:
            log.warning("Dropped a message that holds no job id.")
            return
        with self._busy, self._machine_to_itself():
            self._attempt = Attempt(job_id, self._client, self._site, self._engine)
            if self.draining:
                self._celery.send_task(RUN_JOB_TASK, (job_id,), queue=welcome.queue)
            else:
                self._attempt.run(welcome.pool)
            self._idle_since = time.monotonic()

    @contextmanager
    def _machine_to_itself(self) -> Iterator[None]:
        """Runners that share a data folder share a machine, so they take turns."""
        with (self._site.data_dir / "job.lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            yield
