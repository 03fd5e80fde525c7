"""From a text that a poll found to the event that tells of it. A list does not say who edited a text."""

import time

from sqlalchemy import select

from app.bot.context import Bot
from app.bot.duplicates import reposter_of
from app.bot.edits import digest
from app.bot.grammar.parser import parse_comment
from app.bot.inbox import store
from app.bot.markers import is_marked
from app.github.activity import History, Post
from app.github.events import CommentAction, CommentEvent, CommentKind, Thread
from app.store.tables import Delivery, Request, Watch

# GitHub gives a delivery this long.
WEBHOOK_SECONDS = 10


class WebhookDueError(Exception):
    """A text is so new that its webhook may still come, which names the editor where a poll cannot."""

    def __init__(self, wait_seconds: float) -> None:
        self.wait_seconds = wait_seconds


def consider(bot: Bot, watch: Watch, post: Post, private: bool) -> None:
    """Stores a delivery if the post is news."""
    body = post.body
    guid = f"poll:{watch.repo}:{post.source}"
    if not is_marked(body):
        guid += f":{post.updated_at.timestamp():.0f}:{digest(body)}"
    with bot.database.read() as session:
        if session.scalar(select(Delivery.id).where(Delivery.guid == guid)):
            return
    event = _own_comment(bot, watch.repo, post) if is_marked(body) else _command(bot, watch, post, private)
    if event:
        store(bot, [(guid, event)])


def bare_event(
    request: Request, kind: CommentKind, comment_id: str, action: CommentAction, body: str = ""
) -> CommentEvent:
    """An event in the request's thread that can run nothing, so that its sender does not matter."""
    return CommentEvent(
        thread=Thread(repo=request.repo, number=request.number, is_pull=False, title="", private=False),
        kind=kind,
        id=comment_id,
        action=action,
        sender="",
        author=None,
        body=body,
        url=request.url,
        written_at=request.written_at,
    )


def _own_comment(bot: Bot, repo: str, post: Post) -> CommentEvent | None:
    with bot.database.read() as session:
        request = reposter_of(session, repo, post.number, post.body)
    return bare_event(request, post.kind, str(post.id), "created", post.body) if request else None


def _command(bot: Bot, watch: Watch, post: Post, private: bool) -> CommentEvent | None:
    repo, body = watch.repo, post.body
    with bot.database.read() as session:
        known = session.scalar(select(Request).filter_by(repo=repo, number=post.number, source=post.source))
    command = parse_comment(body, bot.settings.name)
    if post.author is None or (digest(body) == known.body_digest if known else command is None):
        return None
    history = bot.forge.activity.history(repo, post)
    # The texts differ when a newer edit came between the two calls. The next poll finds that one.
    if history and history.body.split() != body.split():
        return None
    created_at, edited_at = post.created_at.timestamp(), _edited_at(post, history, known)
    changed_at = edited_at or created_at
    if changed_at < watch.started_at:
        return None
    if not bot.settings.poll and (wait := changed_at + WEBHOOK_SECONDS - time.time()) > 0:
        raise WebhookDueError(wait)

    same_command = known is not None and command is not None and command.fingerprint == known.fingerprint
    attributed = edited_at is None
    if edited_at and history and history.last_editor == post.author:
        # The last edit may have been to the prose alone, and the command somebody else's or an old one.
        since = known.written_at if known else 0
        new = known is not None or created_at >= watch.started_at
        attributed = same_command or (new and history.edited_only_by(post.author, since))
    if same_command and not attributed:
        return None
    return CommentEvent(
        thread=bot.forge.activity.thread(repo, post.number, private),
        kind=post.kind,
        id=str(post.id),
        action="edited" if edited_at else "created",
        sender=post.author,
        author=post.author,
        body=body,
        previous_body=body if same_command else "",
        url=post.html_url,
        # An edit may have been to the prose alone, which vouches for nothing that a fork pushed before it.
        written_at=edited_at if known and edited_at else created_at,
        attributed=attributed,
    )


def _edited_at(post: Post, history: History | None, known: Request | None) -> float | None:
    """None for a text that was never edited."""
    if history:
        return history.edited_at.timestamp() if history.edited_at else None
    if not known and post.updated_at == post.created_at and post.kind != "review":
        return None
    # A description counts as updated whenever anything happens in its thread.
    return (post.created_at if post.kind == "description" and not known else post.updated_at).timestamp()
