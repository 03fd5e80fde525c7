"""The faults. Each returns once what it broke is running again."""

import re
import signal
import threading
import time
import uuid
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from random import Random

from celery import Celery

from app.demo.forge import wait_until
from app.demo.forge.faults import Fault
from app.demo.replies import is_final
from benchmarks.faults.rig import LEASE_SECONDS, Rig
from benchmarks.faults.services import Service, filled
from workers.model.queues import RUN_JOB_TASK, celery_config, queue_name

# How long a fault waits for something to strike. One that finds nothing is not counted.
AIM_SECONDS = 15


class MissedError(Exception):
    pass


class Saboteur:
    def __init__(self, rig: Rig) -> None:
        self._rig = rig
        self._locks: dict[object, threading.Lock] = defaultdict(threading.Lock)
        # When a runner's disk was full, which rightly fails its jobs.
        self.full_spans: list[tuple[float, float]] = []
        self.kinds: dict[str, Callable[[Random], object]] = {
            "server killed": self._kill_server,
            "server stopped by SIGTERM": self._stop_server,
            "runner killed": self._kill_runner,
            "runner frozen past its lease": self._freeze_runner,
            "Redis killed, back empty": self._kill_redis,
            "broker messages doubled or forged": self._forge_messages,
            "installation token expired": lambda _: rig.forge.credentials.expire_installation_tokens(),
            "reply deleted": self._delete_reply,
            "GitHub 5xx": lambda random: _strike(
                rig.forge.faults.fail(
                    "/api/", status=random.choice([500, 502, 503]), times=random.randint(1, 6)
                )
            ),
            "GitHub rate limit": lambda random: _strike(
                rig.forge.faults.rate_limit("/api/", secondary=random.random() < 0.5)
            ),
            "GitHub times out after a write": lambda random: _strike(
                rig.forge.faults.time_out(random.choice(["POST .*/comments$"] * 2 + ["PATCH"]), seconds=0.5)
            ),
            "webhooks missed": self._miss_webhooks,
            "webhooks late and out of order": self._replay_webhooks,
        }
        if rig.database:
            self.kinds["PostgreSQL killed"] = self._kill_database
        if rig.has_small_disks:
            self.kinds |= {"server's disk full": self._fill_server, "runner's disk full": self._fill_runner}

    @contextmanager
    def _alone_with(self, service: Service) -> Iterator[Service]:
        with self._locks[service]:
            service.check_alive()
            yield service

    def _kill_server(self, _: Random) -> None:
        with self._alone_with(self._rig.server) as server:
            server.restart()

    def _stop_server(self, _: Random) -> None:
        with self._alone_with(self._rig.server) as server:
            server.process.terminate()
            server.process.wait(60)
            server.restart()

    def _kill_database(self, _: Random) -> None:
        # A server does not start without its database.
        with self._alone_with(self._rig.server):
            assert self._rig.database
            self._rig.database.restart()

    def _kill_redis(self, random: Random) -> None:
        with self._alone_with(self._rig.redis) as redis:
            redis.kill()
            time.sleep(random.random())
            redis.restart()

    def _kill_runner(self, random: Random) -> None:
        with self._alone_with(random.choice(self._rig.runners)) as runner:
            _await_job(runner)
            runner.restart()

    def _freeze_runner(self, random: Random) -> None:
        with self._alone_with(random.choice(self._rig.runners)) as runner:
            _await_job(runner)
            runner.process.send_signal(signal.SIGSTOP)
            time.sleep(LEASE_SECONDS + 2)
            runner.process.send_signal(signal.SIGCONT)

    def _fill_server(self, _: Random) -> None:
        with self._alone_with(self._rig.server), filled(self._rig.server_disk):
            time.sleep(2)

    def _fill_runner(self, random: Random) -> None:
        number = random.randrange(len(self._rig.runners))
        with self._alone_with(self._rig.runners[number]):
            began = time.time()
            with filled(self._rig.runner_disks[number]):
                time.sleep(1)
            self.full_spans.append((began, time.time()))

    def _forge_messages(self, random: Random) -> None:
        """Repeating a running job's message is what a broker does once its visibility timeout has passed."""
        rig = self._rig
        (pool,) = set(re.findall(r"Ready in pool (\w+)", rig.runners[0].log.read_text()))
        started = re.findall(r"job=(\d+) The job runs", rig.server.log.read_text())[-3:]
        celery = Celery(set_as_current=False, config_source=celery_config(rig.broker_url, rig.server_disk))
        with self._alone_with(rig.redis), celery:
            for job in (*map(int, started), random.randint(1, 600), "not an id"):
                celery.send_task(RUN_JOB_TASK, (job,), queue=queue_name(pool))

    def _delete_reply(self, _: Random) -> None:
        def delete_one() -> bool:
            replies = (reply for repo in self._rig.repos for each in repo.threads for reply in each.replies)
            unfinished = [reply for reply in replies if not is_final(reply.body)]
            for reply in unfinished[-1:]:
                reply.delete(by="maintainer")
            return bool(unfinished)

        _aim(delete_one)

    def _miss_webhooks(self, _: Random) -> None:
        hooks = self._rig.forge.hooks
        with self._locks[hooks]:
            hooks.url, sent = None, len(hooks.deliveries)
            try:
                _aim(
                    lambda: any(each.payload["sender"]["type"] == "User" for each in hooks.deliveries[sent:])
                )
            finally:
                hooks.url = self._rig.webhook_url

    def _replay_webhooks(self, random: Random) -> None:
        hooks = self._rig.forge.hooks
        recent = hooks.deliveries[-60:]
        for delivery in random.sample(recent, min(20, len(recent))):
            hooks.redeliver(random.choice([delivery, replace(delivery, guid=str(uuid.uuid4()))]))


def _await_job(runner: Service) -> None:
    """Soon goes ahead anyway, since an idle runner may die too."""
    with suppress(TimeoutError):
        wait_until(lambda: "started" in runner.log.read_text().splitlines()[-1], 3)


def _strike(fault: Fault) -> None:
    times = fault.times
    _aim(lambda: fault.times < times)


def _aim(struck: Callable[[], bool]) -> None:
    try:
        wait_until(struck, AIM_SECONDS)
    except TimeoutError as error:
        raise MissedError from error
