"""Stored webhooks become requests, runs and jobs, in the transaction that marks them handled."""

import logging
import time
from collections.abc import Iterator
from contextlib import contextmanager

from sqlalchemy import select
from sqlalchemy.orm import Session

from app.bot import commands
from app.bot.context import Bot
from app.bot.edits import decide, digest
from app.bot.forks import remember_push
from app.bot.grammar.command import Command
from app.bot.grammar.parser import parse_comment
from app.bot.jobs import cancel_run
from app.bot.loop import IDLE_SECONDS, backoff_seconds
from app.bot.markers import is_marked
from app.bot.movement import notice_moves
from app.github.errors import ForgeUnavailableError
from app.github.events import EVENT, CommentEvent, Event, PushEvent
from app.store.tables import Delivery, PinnedPull, Request, Run
from templates.replies import say

log = logging.getLogger(__name__)

# After an error that is not the forge's, so that one comment cannot block its thread for good.
MAX_FAILURES = 3


def accept(bot: Bot, guid: str, event: Event) -> bool:
    """Stores an event that may concern the bot. It is quick, and calls nothing outside."""
    if not bot.settings.serves(event.thread.repo):
        return False
    if isinstance(event, CommentEvent):
        name = bot.settings.name.lower()
        if is_marked(event.body) or name not in f"{event.body}\n{event.previous_body}".lower():
            return False
    with bot.database.write() as session:
        if session.scalar(select(Delivery.id).where(Delivery.guid == guid)):
            return False
        thread = f"{event.thread.repo}#{event.thread.number}"
        session.add(Delivery(guid=guid, thread=thread, event=event.model_dump_json()))
    return True


def handle_deliveries(bot: Bot) -> float:
    """Handles what is due, each thread's in order. Returns the seconds until more is."""
    with bot.database.read() as session:
        waiting = session.scalars(select(Delivery).where(~Delivery.handled).order_by(Delivery.id)).all()
    held_until: dict[str, float] = {}
    for delivery in waiting:
        if delivery.thread in held_until:
            continue
        retry_at = delivery.retry_at if delivery.retry_at > time.time() else _attempt(bot, delivery)
        if retry_at:
            held_until[delivery.thread] = retry_at
    return min(held_until.values()) - time.time() if held_until else IDLE_SECONDS


def _attempt(bot: Bot, delivery: Delivery) -> float | None:
    """When to try again, if at all."""
    wait = backoff_seconds(delivery.failures)
    try:
        _handle(bot, delivery, EVENT.validate_json(delivery.event))
        return None
    except ForgeUnavailableError as error:
        log.warning("Delivery %s waits: %s", delivery.guid, error)
        wait = max(wait, error.wait_seconds)
    except Exception:
        log.exception("Delivery %s could not be handled", delivery.guid)
        if delivery.failures + 1 >= MAX_FAILURES:
            _give_up(bot, delivery)
            return None
    with bot.database.write() as session:
        stored = session.get_one(Delivery, delivery.id)
        stored.failures += 1
        stored.retry_at = time.time() + wait
    return stored.retry_at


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
            for run in _remember(session, event, None).runs:
                cancel_run(run, "withdrawn")
        return None
    outcome = None
    # Rewording the prose vouches for nothing that a fork has pushed meanwhile.
    written_at = event.written_at if decision == "run" else first_written_at
    if decision == "run" or (known and _deserves_another_run(bot, known.id)):
        outcome = commands.prepare(bot, event, command, written_at)
    with _handling(bot, delivery) as session:
        request = _remember(session, event, command)
        # An author who may not run anything does not displace results by rewording their comment.
        if outcome and (decision == "run" or outcome.kind != "refusal"):
            commands.record(session, request, outcome, _new_run(delivery, event, written_at))
    return None


def _give_up(bot: Bot, delivery: Delivery) -> None:
    event = EVENT.validate_json(delivery.event)
    with _handling(bot, delivery) as session:
        if isinstance(event, CommentEvent) and event.action != "deleted":
            outcome = commands.Outcome("mistake", say("mistakes.internal"))
            commands.record(
                session, _remember(session, event, None), outcome, _new_run(delivery, event, event.written_at)
            )


def _deserves_another_run(bot: Bot, request_id: int) -> bool:
    with bot.database.read() as session:
        runs = session.get_one(Request, request_id).runs
        if not runs:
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
        yield session
        stored = session.get_one(Delivery, delivery.id)
        stored.handled, stored.event = True, ""


def _skip(bot: Bot, delivery: Delivery) -> None:
    with _handling(bot, delivery):
        pass


def _new_run(delivery: Delivery, event: CommentEvent, written_at: float) -> Run:
    return Run(requester=event.sender, asked_at=delivery.received_at, written_at=written_at)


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
