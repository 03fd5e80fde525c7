"""A delivery becomes a request, a run and jobs, in the transaction that marks it handled."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager

from sqlalchemy import select
from sqlalchemy.orm import Session

from app.bot import commands, quotas
from app.bot.context import Bot
from app.bot.duplicates import reposter_of
from app.bot.edits import decide, digest, is_vouched_for
from app.bot.forks import remember_push
from app.bot.grammar.command import Command
from app.bot.grammar.parser import parse_comment
from app.bot.jobs import cancel_run
from app.bot.markers import is_marked
from app.bot.movement import notice_moves
from app.bot.subject import is_permitted
from app.github.events import EVENT, CommentEvent, PushEvent
from app.store.tables import Delivery, PinnedPull, Request, Run
from templates.replies import say

log = logging.getLogger(__name__)


class AlreadyHandledError(Exception):
    """By a server that was losing the lead."""


def handle(bot: Bot, delivery: Delivery) -> None:
    event = EVENT.validate_json(delivery.event)
    if isinstance(event, PushEvent):
        remember_push(bot, event)
        notice_moves(bot, PinnedPull.repo == event.thread.repo, PinnedPull.number == event.thread.number)
        _skip(bot, delivery)
    elif is_marked(event.body):
        with _handling(bot, delivery) as session:
            if request := reposter_of(session, event.thread.repo, event.thread.number, event.body):
                request.mark_stale(urgent=True)
    else:
        _handle_comment(bot, delivery, event)


def give_up(bot: Bot, delivery: Delivery) -> None:
    event = EVENT.validate_json(delivery.event)
    with _handling(bot, delivery) as session:
        if isinstance(event, CommentEvent) and event.action != "deleted" and not is_marked(event.body):
            outcome = commands.Outcome("mistake", say("mistakes.internal"))
            commands.record(
                session, _remember(session, event, None), outcome, _new_run(delivery, event, event.written_at)
            )


def _handle_comment(bot: Bot, delivery: Delivery, event: CommentEvent) -> None:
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
    if decision == "doubt":
        decision, event = "run", event.model_copy(update={"attributed": False})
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


def _deserves_another_run(bot: Bot, request_id: int, author: str) -> bool:
    with bot.database.read() as session:
        runs = session.get_one(Request, request_id).runs
        if not (runs and is_vouched_for(runs[-1], author)):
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
            raise AlreadyHandledError
        yield session
        stored.handled, stored.event = True, ""


def _skip(bot: Bot, delivery: Delivery) -> None:
    with _handling(bot, delivery):
        pass


def _new_run(delivery: Delivery, event: CommentEvent, written_at: float) -> Run:
    return Run(
        requester=event.sender,
        attributed=event.attributed,
        asked_at=delivery.received_at,
        written_at=written_at,
        jobs=[],
    )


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
