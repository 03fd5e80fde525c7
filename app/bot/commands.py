"""Carrying out a command: first all that needs the forge, then one transaction."""

import logging
import time
from contextlib import suppress
from dataclasses import dataclass

from sqlalchemy import select
from sqlalchemy.orm import Session

from app.bot.context import Bot
from app.bot.grammar.command import Command
from app.bot.grammar.options import ACTIONS, OPTIONS
from app.bot.jobs import cancel_run
from app.bot.overview import describe_queue
from app.bot.planning import Plan, plan_jobs
from app.bot.pools import Router, targets_on_offer
from app.bot.quotas import jobs_held
from app.bot.refusals import MistakeError
from app.bot.subject import find_subject, require_permission
from app.github.errors import ForgeRefusedError, ForgeUnavailableError
from app.github.events import CommentEvent, Thread
from app.store.tables import ACTIVE, Job, PinnedPull, Request, Run, RunKind
from templates.replies import say

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Outcome:
    kind: RunKind
    text: str = ""
    # The command that was planned, when its sender was allowed to run it.
    command: Command | None = None
    plan: Plan | None = None
    cancels_thread: bool = False
    # The run that a retry takes the place of.
    replaces: int | None = None
    # Its sender was not found to have any permission.
    unchecked: bool = False


def prepare(bot: Bot, event: CommentEvent, command: Command, written_at: float) -> Outcome:
    """Starts and stops nothing, so it can be repeated when the forge is unavailable."""
    try:
        return _prepare(bot, event, command, written_at)
    except MistakeError as mistake:
        return Outcome(mistake.kind, str(mistake), unchecked=True)
    except ForgeRefusedError as error:
        log.warning("The forge refused a call for %s: %s", event.url, error)
        return Outcome("mistake", say("mistakes.forge_refused", answer=str(error)))


def within_quota(bot: Bot, session: Session, request: Request, outcome: Outcome, login: str) -> Outcome:
    if outcome.plan is None:
        return outcome
    replaced = {outcome.replaces or 0, *(run.id for run in request.runs)}
    active, wanted, limit = (
        jobs_held(session, login, replaced),
        len(outcome.plan.targets),
        bot.settings.jobs_per_user,
    )
    if active + wanted <= limit:
        return outcome
    return Outcome(
        "mistake", say("mistakes.over_quota", active=active, wanted=wanted, limit=limit), outcome.command
    )


def record(session: Session, request: Request, outcome: Outcome, run: Run) -> None:
    """Completes `run` and makes it the request's latest."""
    run.kind, run.text = outcome.kind, outcome.text
    if outcome.cancels_thread:
        run.text = say("answers.cancelled", count=_cancel_thread(session, request))
    for earlier in request.runs:
        cancel_run(earlier, "replaced")
    if outcome.replaces:
        cancel_run(session.get_one(Run, outcome.replaces), "replaced")
    if outcome.command:
        run.command, run.line = outcome.command.model_dump_json(), outcome.command.line
    if plan := outcome.plan:
        run.spec, run.private = plan.spec.model_dump_json(), plan.private
        run.repo, run.listed = plan.spec.repo, plan.listed
        run.jobs = [Job(target=target) for target in plan.targets]
        router = Router(session)
        for job in run.jobs:
            router.route(job, run.requester)
        run.pulls = [
            PinnedPull(
                repo=plan.spec.repo,
                number=pull.number,
                sha=pull.head_sha,
                fork=pull.is_from_fork_of(plan.spec.repo),
            )
            for pull in plan.unmerged_pulls
        ]
    request.runs.append(run)
    request.mark_stale(urgent=True)


def _prepare(bot: Bot, event: CommentEvent, command: Command, written_at: float) -> Outcome:
    if command.action == "help":
        with bot.database.read() as session:
            offers = targets_on_offer(session, bot.settings)
        text = say("answers.help", name=bot.settings.name, options=OPTIONS, actions=ACTIONS, offers=offers)
        _acknowledge(bot, event)
        return Outcome("answer", text, unchecked=True)
    retried = None
    if command.action == "retry" and not command.errors:
        retried, command = _last_command(bot, event.thread) or (None, command)
    subject = find_subject(bot.settings, event.thread, command)
    require_permission(bot, subject.repo, event.sender)
    _acknowledge(bot, event)
    # A comment can be edited by all who may write to its own repository, who may have no right to another.
    trusted = event.attributed or subject.repo == event.thread.repo
    retryable = trusted and command.action == "run"
    try:
        if command.errors:
            raise MistakeError(say("mistakes.in_command", errors=command.errors))
        if not event.attributed:
            raise MistakeError(say("mistakes.unknown_editor", name=bot.settings.name, retryable=retryable))
        if command.action == "run":
            plan = plan_jobs(bot, event.thread, command, subject, written_at)
            return Outcome("jobs", "\n\n".join(plan.remarks), command, plan, replaces=retried)
    except MistakeError as mistake:
        return Outcome("mistake", str(mistake), command if retryable else None)
    if command.action == "cancel":
        return Outcome("answer", cancels_thread=True)
    if command.action == "queue":
        with bot.database.read() as session:
            return Outcome("answer", describe_queue(session, event.thread.repo))
    return Outcome("answer", say("answers.nothing_to_retry"))


def _acknowledge(bot: Bot, event: CommentEvent) -> None:
    # The reply follows at once, so a reaction that fails is not worth holding the command for.
    if bot.forge.budget.free_at(urgent=False) <= time.time():
        with suppress(ForgeRefusedError, ForgeUnavailableError):
            bot.forge.react(event)


def _last_command(bot: Bot, thread: Thread) -> tuple[int, Command] | None:
    with bot.database.read() as session:
        run = session.scalar(
            select(Run)
            .join(Request)
            .where(Request.repo == thread.repo, Request.number == thread.number)
            .where(~Request.deleted, Run.command.is_not(None))
            .order_by(Run.id.desc())
            .limit(1)
        )
        return (run.id, Command.model_validate_json(run.command)) if run and run.command else None


def _cancel_thread(session: Session, request: Request) -> int:
    jobs = session.scalars(
        select(Job)
        .join(Run)
        .join(Request)
        .where(Request.repo == request.repo, Request.number == request.number, Job.state.in_(ACTIVE))
    ).all()
    for job in jobs:
        cancel_run(job.run, "asked")
    return len(jobs)
