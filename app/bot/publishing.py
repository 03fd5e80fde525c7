"""Bringing each reply up to date with the database: one write at a time, results before progress."""

import logging
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from sqlalchemy import select
from sqlalchemy.exc import OperationalError

from app.bot.checks import publish_checks
from app.bot.context import Bot
from app.bot.duplicates import delete_duplicates
from app.bot.edits import digest
from app.bot.loop import IDLE_SECONDS, backoff_seconds
from app.bot.markers import marker_of, ping_marker, reply_marker
from app.bot.movement import notice_moves
from app.bot.replies import ping_body, reply_body
from app.github.errors import ForgeRefusedError, ForgeUnavailableError
from app.github.objects import PostedComment
from app.store.tables import PinnedPull, Request, Run

log = logging.getLogger(__name__)

# About an hour's worth. A locked or deleted thread refuses for good; an outage is waited out however long.
MAX_REFUSALS = 60


class Publisher:
    def __init__(self, bot: Bot) -> None:
        self._bot = bot
        self._next_progress_at = 0.0

    def __call__(self) -> float:
        """Publishes the most pressing reply that is due. Returns the seconds until the next is."""
        budget, now = self._bot.forge.budget, time.time()
        opens_at = {
            True: budget.free_at(urgent=True),
            False: max(budget.free_at(urgent=False), self._next_progress_at),
        }
        if opens_at[True] > now:
            return opens_at[True] - now
        # A range, unlike IS NOT NULL, uses the index.
        query = select(Request.id, Request.urgent, Request.retry_at).where(Request.stale_since > 0)
        with self._bot.database.read() as session:
            stale = session.execute(query.order_by(Request.urgent.desc(), Request.stale_since))
            waits = [IDLE_SECONDS]
            for request_id, urgent, retry_at in stale:
                waits.append(max(retry_at, opens_at[urgent]) - now)
                if waits[-1] <= 0:
                    request = session.get_one(Request, request_id)
                    break
            else:
                return min(waits)
        try:
            self._publish(request.id)
        except OperationalError:
            raise
        except Exception as error:
            self._postpone(request, error)
        return 0

    def _publish(self, request_id: int) -> None:
        bot = self._bot
        self._check_for_moves(request_id)
        with bot.database.read() as session:
            request = session.get_one(Request, request_id)
            body = reply_body(bot, session, request)
            checks = [job.id for run in request.runs for job in run.jobs if job.check_owed]
        try:
            self._write_comments(request, body)
        except ForgeRefusedError:
            # A thread that has been locked must not leave its checks pending.
            publish_checks(bot, checks)
            raise
        publish_checks(bot, checks)
        with self._stored(request) as stored:
            stored.failures, stored.errors, stored.retry_at = 0, 0, 0
            if stored.revision == request.revision:
                stored.stale_since, stored.urgent = None, False

    def _write_comments(self, request: Request, body: str) -> None:
        if digest(body) != request.reply_digest:
            self._write_reply(request, body)
            if not request.urgent:
                self._next_progress_at = time.time() + self._bot.settings.progress_seconds
        latest = request.runs[-1]
        if latest.ping in ("owed", "tried") and not request.deleted:
            self._ping(request, latest.id)
        delete_duplicates(self._bot, request.id)

    def _check_for_moves(self, request_id: int) -> None:
        with self._bot.database.read() as session:
            request = session.get_one(Request, request_id)
            latest = request.runs[-1]
            has_news = request.urgent and any(job.state == "done" for job in latest.jobs)
        if has_news:
            with suppress(ForgeRefusedError):
                notice_moves(self._bot, PinnedPull.run_id == latest.id)

    def _write_reply(self, request: Request, body: str) -> None:
        forge = self._bot.forge
        reply_id, url = request.reply_id, request.reply_url
        if reply_id is None and request.post_tried:
            found = self._find_lost_post(request, reply_marker(request.marker))
            reply_id, url = (found.id, found.html_url) if found else (None, "")
        # An edit that seems to fail may take effect, so until it is confirmed the text is unknown.
        with self._stored(request) as stored:
            stored.post_tried, stored.reply_digest = True, ""
        if reply_id and not self._edit(request.repo, reply_id, body):
            reply_id = None
            with self._stored(request) as stored:
                stored.reply_id = None
        if reply_id is None and not request.deleted:
            posted = forge.post_comment(request.repo, request.number, body)
            reply_id, url = posted.id, posted.html_url
        with self._stored(request) as stored:
            stored.reply_id, stored.reply_url, stored.reply_digest = reply_id, url, digest(body)

    def _edit(self, repo: str, reply_id: int, body: str) -> bool:
        """False when the reply has been deleted."""
        try:
            self._bot.forge.edit_comment(repo, reply_id, body)
        except ForgeRefusedError as error:
            if error.missing:
                return False
            raise
        return True

    def _ping(self, request: Request, run_id: int) -> None:
        bot = self._bot
        with bot.database.write() as session:
            run = session.get_one(Run, run_id)
            tried, run.ping = run.ping == "tried", "tried"
            body = ping_body(bot, session, run)
        if not (tried and self._find_lost_post(request, ping_marker(request.marker, run_id))):
            bot.forge.post_comment(request.repo, request.number, body)
        with bot.database.write() as session:
            session.get_one(Run, run_id).ping = "sent"

    def _find_lost_post(self, request: Request, marker: str) -> PostedComment | None:
        """With None, the caller posts again."""
        for comment in self._bot.forge.comments(request.repo, request.number):
            if marker_of(comment.body) == marker:
                return comment
        with self._stored(request) as stored:
            stored.reposted = True
        return None

    def _postpone(self, request: Request, error: Exception) -> None:
        unavailable = isinstance(error, ForgeUnavailableError)
        expected = unavailable or isinstance(error, ForgeRefusedError)
        log.warning("The reply to %s was not published: %s", request.url, error, exc_info=not expected)
        wait = error.wait_seconds if isinstance(error, ForgeUnavailableError) else 0
        with self._stored(request) as stored:
            if stored.post_tried and stored.reply_id is None:
                # The forge may still be creating the comment, and a search made too soon would miss it.
                wait = max(wait, self._bot.settings.progress_seconds)
            stored.retry_at = time.time() + max(wait, backoff_seconds(stored.failures))
            stored.failures += 1
            stored.errors += not unavailable
            if stored.errors >= MAX_REFUSALS:
                log.error("Giving up on the reply to %s", request.url)
                stored.stale_since, stored.failures, stored.errors = None, 0, 0

    @contextmanager
    def _stored(self, request: Request) -> Iterator[Request]:
        with self._bot.database.write(news=False) as session:
            yield session.get_one(Request, request.id)
