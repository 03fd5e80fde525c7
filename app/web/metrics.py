"""GET /metrics, for Prometheus. It names no repository and no user."""

import time
from collections.abc import Callable, Iterator
from typing import get_args

from fastapi import APIRouter, Response
from prometheus_client import (
    CONTENT_TYPE_LATEST,
    CollectorRegistry,
    Histogram,
    ProcessCollector,
    generate_latest,
)
from prometheus_client.core import GaugeMetricFamily, Metric
from prometheus_client.registry import Collector
from sqlalchemy import false, func, select

from app.bot.context import Bot
from app.bot.pools import OFFLINE_AFTER_SECONDS
from app.store.tables import Delivery, Job, JobState, Request, RunnerToken


class Metrics(Collector):
    def __init__(self, bot: Bot, leading: Callable[[], bool]) -> None:
        self._bot = bot
        self._leading = leading
        self._registry = CollectorRegistry()
        self._registry.register(self)
        ProcessCollector(registry=self._registry)
        self.webhook_seconds = Histogram(
            "benchbot_webhook_seconds", "Time taken to answer a webhook.", registry=self._registry
        )

    def routes(self) -> APIRouter:
        routes = APIRouter()

        @routes.get("/metrics")
        def scrape() -> Response:
            return Response(generate_latest(self._registry), media_type=CONTENT_TYPE_LATEST)

        return routes

    def collect(self) -> Iterator[Metric]:
        now = time.time()
        backlogs = {
            "queue": (Job.queued_at, Job.state == "queued"),
            "deliveries": (Delivery.received_at, Delivery.handled == false()),
            "replies": (Request.stale_since, Request.stale_since > 0),
        }
        jobs = GaugeMetricFamily("benchbot_jobs", "Jobs in each state.", labels=["state"])
        sizes = GaugeMetricFamily("benchbot_waiting", "Jobs, webhooks or replies that wait.", labels=["in"])
        ages = GaugeMetricFamily("benchbot_waiting_seconds", "The longest of those waits.", labels=["in"])
        with self._bot.database.read() as session:
            counts = dict(session.execute(select(Job.state, func.count()).group_by(Job.state)).all())
            for name, (since, condition) in backlogs.items():
                size, oldest = session.execute(select(func.count(), func.min(since)).where(condition)).one()
                sizes.add_metric([name], size)
                ages.add_metric([name], now - (oldest or now))
            online = session.scalar(
                select(func.count()).where(RunnerToken.seen_at > now - OFFLINE_AFTER_SECONDS)
            )
        for state in get_args(JobState):
            jobs.add_metric([state], counts.get(state, 0))
        yield from (jobs, sizes, ages)
        yield GaugeMetricFamily("benchbot_runners_online", "Runners that said hello lately.", online or 0)
        yield GaugeMetricFamily(
            "benchbot_leader", "1 if this server runs the background tasks.", self._leading()
        )
