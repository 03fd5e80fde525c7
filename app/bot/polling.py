"""Asking the forge for comments: all of them with `--poll`, and otherwise those whose webhook was missed.

What is found is stored as the delivery that would have told of it, so the same rules apply to both.
"""

import logging
import time
from typing import cast

from sqlalchemy import delete, or_, select, update

from app.bot.context import Bot
from app.bot.edits import digest
from app.bot.grammar.parser import parse_comment
from app.bot.inbox import store
from app.bot.markers import is_marked
from app.github.activity import Post
from app.github.errors import ForgeRefusedError, ForgeUnavailableError
from app.github.events import CommentEvent, CommentKind, Thread
from app.store.tables import ACTIVE, Delivery, Job, Request, Run, Watch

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
            _read(bot, repo)
        except ForgeUnavailableError as error:
            log.warning("The comments of %s were not read: %s", repo, error)
            pause = min(pause, RETRY_SECONDS)
        except ForgeRefusedError as error:
            log.warning("The forge refuses to list the comments of %s: %s", repo, error)
    return pause


def _read(bot: Bot, repo: str) -> None:
    activity = bot.forge.activity
    with bot.database.read() as session:
        watch = session.get_one(Watch, repo)
    repository = activity.repository(repo)
    if repository.public != watch.public:
        _change_visibility(bot, repo, repository.public)
    began = time.time()
    posts = activity.posts_since(repo, max(watch.started_at, watch.read_until - OVERLAP_SECONDS))
    for post in posts:
        _consider(bot, watch, post, repository.private)
    # No later than the first list was read. In a quiet repository it stands still, so the ETags hold.
    latest = min(began, max((post.updated_at.timestamp() for post in posts), default=0))
    if latest > watch.read_until:
        with bot.database.write(news=False) as session:
            session.get_one(Watch, repo).read_until = latest
    _notice_deletions(bot, repo)


def _consider(bot: Bot, watch: Watch, post: Post, private: bool) -> None:
    repo, body = watch.repo, post.body or ""
    if post.author is None or is_marked(body):
        return
    guid = f"poll:{repo}:{post.source}:{post.updated_at.timestamp():.0f}:{digest(body)}"
    with bot.database.read() as session:
        known = session.scalar(select(Request).filter_by(repo=repo, number=post.number, source=post.source))
        stored = session.scalar(select(Delivery.id).where(Delivery.guid == guid))
    command = parse_comment(body, bot.settings.name)
    if stored or (digest(body) == known.body_digest if known else command is None):
        return

    written_at, edited, attributed = post.created_at.timestamp(), False, True
    if known or post.updated_at != post.created_at or post.kind == "review":
        edit = bot.forge.activity.last_edit(repo, post)
        # The texts differ when a newer edit came between the two calls. The next poll finds that one.
        if edit and edit.body.split() != body.split():
            return
        if edit is None or edit.at:
            edited, attributed = True, edit is not None and edit.editor == post.author
        if edit and edit.at:
            written_at = edit.at.timestamp()
        elif edit is None and (known or post.kind != "description"):
            written_at = post.updated_at.timestamp()
    if written_at < watch.started_at:
        return
    if edited and not known and post.created_at.timestamp() < watch.started_at:
        attributed = False  # the command may be an old one, and the edit only to its prose
    if not known:
        # An edit may have been to the prose alone, which vouches for nothing that a fork pushed before it.
        written_at = post.created_at.timestamp()
    same_command = known is not None and command is not None and command.fingerprint == known.fingerprint
    if same_command and not attributed:
        return
    event = CommentEvent(
        thread=bot.forge.activity.thread(repo, post.number, private),
        kind=post.kind,
        id=str(post.id),
        action="edited" if edited else "created",
        sender=post.author,
        author=post.author,
        body=body,
        previous_body=body if same_command else "",
        url=post.html_url,
        written_at=written_at,
        attributed=attributed,
    )
    store(bot, [(guid, event)])


def _notice_deletions(bot: Bot, repo: str) -> None:
    waiting = select(Run.request_id).join(Job).where(Job.state.in_(ACTIVE))
    query = select(Request).where(Request.id.in_(waiting), Request.repo == repo)
    with bot.database.read() as session:
        requests = session.scalars(query.order_by(Request.id).limit(MAX_DELETION_CHECKS)).all()
    for request in requests:
        kind, comment_id = cast(tuple[CommentKind, str], request.source.split("/"))
        if bot.forge.activity.is_deleted(repo, kind, comment_id):
            event = CommentEvent(
                thread=Thread(repo=repo, number=request.number, is_pull=False, title="", private=False),
                kind=kind,
                id=comment_id,
                action="deleted",
                sender="",
                author=None,
                body="",
                url=request.url,
                written_at=request.written_at,
            )
            store(bot, [(f"poll:{repo}:{request.source}:deleted", event)])


def _change_visibility(bot: Bot, repo: str, public: bool) -> None:
    """The jobs of a repository that was made private leave the dashboard for good."""
    ours = or_(Run.repo == repo, Run.request_id.in_(select(Request.id).where(Request.repo == repo)))
    with bot.database.write(news=False) as session:
        session.get_one(Watch, repo).public = public
        if not public:
            session.execute(update(Run).where(Run.listed, ours).values(listed=False))
