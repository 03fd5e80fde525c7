"""Stored webhooks become requests, runs and jobs, in the transaction that marks them handled."""

import logging
import time
from collections.abc import Iterator
from contextlib import contextmanager

from sqlalchemy import false, func, select
from sqlalchemy.exc import OperationalError
from sqlalchemy.orm import Session

from app.bot import commands, quotas
from app.bot.context import Bot
from app.bot.edits import decide, digest
from app.bot.forks import remember_push
from app.bot.grammar.command import Command
from app.bot.grammar.parser import parse_comment
from app.bot.jobs import cancel_run
from app.bot.loop import IDLE_SECONDS, backoff_seconds
from app.bot.movement import notice_moves
from app.bot.subject import is_permitted
from app.github.errors import ForgeUnavailableError
from app.github.events import EVENT, CommentEvent, Event, PushEvent
from app.store.tables import Delivery, PinnedPull, Request, Run
from templates.replies import say

log = logging.getLogger(__name__)

# After an error that is not the forge's, so that one comment cannot block its thread for good.
MAX_ERRORS = 3
BATCH = 20

# Unlike NOT, a comparison uses the index.
_WAITING = Delivery.handled == false()


class _AlreadyHandledError(Exception):
    """By a server that was losing the lead."""


def handle_deliveries(bot: Bot) -> float:
    """Handles what is due, each thread's in order. Returns the seconds until more is."""
    held_up = select(Delivery.thread).where(_WAITING, Delivery.retry_at > time.time())
    with bot.database.read() as session:
        due = select(Delivery).where(_WAITING, Delivery.thread.not_in(held_up))
        batch = session.scalars(due.order_by(Delivery.id).limit(BATCH)).all()
        if not batch:
            retry_at = session.scalar(
                select(func.min(Delivery.retry_at)).where(_WAITING, Delivery.retry_at > 0)
            )
            return retry_at - time.time() if retry_at else IDLE_SECONDS
    postponed = set()
    for delivery in batch:
        if delivery.thread not in postponed and not _attempt(bot, delivery):
            postponed.add(delivery.thread)
    return 0


def _attempt(bot: Bot, delivery: Delivery) -> bool:
    """False when the delivery has to wait."""
    wait, own_error = backoff_seconds(delivery.failures), False
    try:
        _handle(bot, delivery, EVENT.validate_json(delivery.event))
        return True
    except _AlreadyHandledError:
        return True
    except OperationalError:
        raise  # the database is down or its disk is full, which is not this delivery's doing
    except ForgeUnavailableError as error:
        log.warning("Delivery %s waits: %s", delivery.guid, error)
        wait = max(wait, error.wait_seconds)
    except Exception:
        log.exception("Delivery %s could not be handled", delivery.guid)
        own_error = True
        if delivery.errors + 1 >= MAX_ERRORS:
            _give_up(bot, delivery)
            return True
    with bot.database.write(news=False) as session:
        stored = session.get_one(Delivery, delivery.id)
        stored.failures += 1
        stored.errors += own_error
        stored.retry_at = time.time() + wait
    return False


def _handle(bot: Bot, delivery: Delivery, event: Event) -> None:
    if isinstance(event, PushEvent):
        remember_push(bot, event)
        notice_moves(bot, PinnedPull.repo == event.thread.repo, PinnedPull.number == event.thread.number)
        return _skip(bot, delivery)
    command = parse_comment(event.body, bot.settings.name)
    with bot.database.read() as session:
        known = _find_request(session, event)
        own = _is_reply(session, event)
        first_written_at = known.runs[-1].written_at if known and known.runs else 0
    decision = decide(event, command, parse_comment(event.previous_body, bot.settings.name), known)
    if own or decision == "ignore":
        return _skip(bot, delivery)
    if command is None or decision == "withdraw":
        with _handling(bot, delivery) as session:
            for earlier in _remember(session, event, None).runs:
                cancel_run(earlier, "withdrawn")
        return None
    outcome = None
    # Rewording the prose vouches for nothing that a fork has pushed meanwhile.
    written_at = event.written_at if decision == "run" else first_written_at
    if decision == "run" or (known and _deserves_another_run(bot, known.id, event.sender)):
        outcome = commands.prepare(bot, event, command, written_at)
    run = _new_run(delivery, event, written_at)
    if outcome and outcome.unchecked and _goes_unanswered(bot, event):
        return _skip(bot, delivery)
    with _handling(bot, delivery) as session:
        request = _remember(session, event, command)
        # An author who may not run anything does not displace results by rewording their comment.
        if outcome and (decision == "run" or outcome.kind != "refusal"):
            outcome = commands.within_quota(bot, session, request, outcome, event.sender)
            commands.record(session, request, outcome, run)
    for job in run.jobs:
        log.info("The job is queued for %s, from %s", event.sender, event.url, extra={"job": job.id})
    return None


def _goes_unanswered(bot: Bot, event: CommentEvent) -> bool:
    with bot.database.read() as session:
        enough = quotas.has_had_enough(session, event.sender)
    return enough and not is_permitted(bot, bot.settings.measured_by_default(event.thread.repo), event.sender)


def _give_up(bot: Bot, delivery: Delivery) -> None:
    event = EVENT.validate_json(delivery.event)
    with _handling(bot, delivery) as session:
        if isinstance(event, CommentEvent) and event.action != "deleted":
            outcome = commands.Outcome("mistake", say("mistakes.internal"))
            commands.record(
                session, _remember(session, event, None), outcome, _new_run(delivery, event, event.written_at)
            )


def _deserves_another_run(bot: Bot, request_id: int, author: str) -> bool:
    with bot.database.read() as session:
        runs = session.get_one(Request, request_id).runs
        # A command that was refused to its editor does not get the author's permission from a rewording.
        if not runs or (runs[-1].kind == "refusal" and runs[-1].requester != author):
            return False
        run_id, failed = runs[-1].id, runs[-1].failed
    if failed:
        return True
    # A fork's new commits are somebody else's code, which only a deliberate command runs.
    ours = (PinnedPull.run_id == run_id, ~PinnedPull.fork)
    notice_moves(bot, *ours)
    with bot.database.read() as session:
        return session.scalar(select(PinnedPull.id).where(PinnedPull.moved, *ours).limit(1)) is not None


@contextmanager
def _handling(bot: Bot, delivery: Delivery) -> Iterator[Session]:
    with bot.database.write() as session:
        stored = session.get_one(Delivery, delivery.id)
        if stored.handled:
            raise _AlreadyHandledError
        yield session
        stored.handled, stored.event = True, ""


def _skip(bot: Bot, delivery: Delivery) -> None:
    with _handling(bot, delivery):
        pass


def _new_run(delivery: Delivery, event: CommentEvent, written_at: float) -> Run:
    return Run(requester=event.sender, asked_at=delivery.received_at, written_at=written_at, jobs=[])


def _find_request(session: Session, event: CommentEvent) -> Request | None:
    thread = event.thread
    return session.scalar(
        select(Request).filter_by(repo=thread.repo, number=thread.number, source=event.source)
    )


def _is_reply(session: Session, event: CommentEvent) -> bool:
    if event.kind != "comment":
        return False
    same = select(Request.id).filter_by(
        repo=event.thread.repo, number=event.thread.number, reply_id=int(event.id)
    )
    return session.scalar(same) is not None


def _remember(session: Session, event: CommentEvent, command: Command | None) -> Request:
    request = _find_request(session, event)
    if request is None:
        request = Request(
            repo=event.thread.repo, number=event.thread.number, source=event.source, url=event.url
        )
        session.add(request)
    request.fingerprint = command.fingerprint if command else ""
    request.body_digest = digest(event.body)
    request.written_at = event.written_at
    request.deleted = event.action == "deleted"
    return request
