"""Asking the forge for comments: all of them with `--poll`, and otherwise those whose webhook was missed.

What is found is stored as the delivery that would have told of it, so the same rules apply to both.
"""

import logging
import math
import time
from typing import cast

from sqlalchemy import delete, or_, select, update

from app.bot.context import Bot
from app.bot.inbox import store
from app.bot.sightings import WebhookDueError, bare_event, consider
from app.github.errors import ForgeRefusedError, ForgeUnavailableError
from app.github.events import CommentKind
from app.store.tables import ACTIVE, Job, Request, Run, Watch

log = logging.getLogger(__name__)

# A comment may reach the forge's lists later than one written after it.
OVERLAP_SECONDS = 60
RETRY_SECONDS = 5
# No list shows a deletion, so each command that has jobs costs a call. These are the next to run.
MAX_DELETION_CHECKS = 20


def start_watching(bot: Bot) -> None:
    """Comments from before a repository was first served are never run."""
    now = int(time.time())
    with bot.database.write() as session:
        session.execute(delete(Watch).where(Watch.repo.not_in(bot.settings.served)))
        for repo in set(bot.settings.served) - set(session.scalars(select(Watch.repo))):
            session.add(Watch(repo=repo, started_at=now, read_until=now))


def poll(bot: Bot) -> float:
    settings = bot.settings
    pause = settings.poll_seconds if settings.poll else settings.catch_up_seconds
    for repo in settings.served:
        try:
            pause = min(pause, _read(bot, repo))
        except ForgeUnavailableError as error:
            log.warning("The comments of %s were not read: %s", repo, error)
            pause = min(pause, RETRY_SECONDS)
        except ForgeRefusedError as error:
            log.warning("The forge refuses to list the comments of %s: %s", repo, error)
    return pause


def _read(bot: Bot, repo: str) -> float:
    """Returns the seconds until a text that was left to its webhook needs another look."""
    activity = bot.forge.activity
    with bot.database.read() as session:
        watch = session.get_one(Watch, repo)
    repository = activity.repository(repo)
    if repository.public != watch.public:
        _change_visibility(bot, repo, repository.public)
    began = time.time()
    posts = activity.posts_since(repo, max(watch.started_at, watch.read_until - OVERLAP_SECONDS))
    wait = math.inf
    for post in posts:
        try:
            consider(bot, watch, post, repository.private)
        except WebhookDueError as due:
            wait = min(wait, due.wait_seconds)
    # No later than the first list was read. In a quiet repository it stands still, so the ETags hold.
    latest = min(began, max((post.updated_at.timestamp() for post in posts), default=0))
    if latest > watch.read_until:
        with bot.database.write(news=False) as session:
            session.get_one(Watch, repo).read_until = latest
    _notice_deletions(bot, repo)
    return wait


def _notice_deletions(bot: Bot, repo: str) -> None:
    waiting = select(Run.request_id).join(Job).where(Job.state.in_(ACTIVE))
    query = select(Request).where(Request.id.in_(waiting), Request.repo == repo)
    with bot.database.read() as session:
        requests = session.scalars(query.order_by(Request.id).limit(MAX_DELETION_CHECKS)).all()
    for request in requests:
        kind, comment_id = cast(tuple[CommentKind, str], request.source.split("/"))
        if bot.forge.activity.is_deleted(repo, kind, comment_id):
            event = bare_event(request, kind, comment_id, "deleted")
            store(bot, [(f"poll:{repo}:{request.source}:deleted", event)])


def _change_visibility(bot: Bot, repo: str, public: bool) -> None:
    """The jobs of a repository that was made private leave the dashboard for good."""
    ours = or_(Run.repo == repo, Run.request_id.in_(select(Request.id).where(Request.repo == repo)))
    with bot.database.write(news=False) as session:
        session.get_one(Watch, repo).public = public
        if not public:
            session.execute(update(Run).where(Run.listed, ours).values(listed=False))
