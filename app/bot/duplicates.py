"""A post that timed out may land at any time, even after the bot has looked for it and posted again."""

import logging

from sqlalchemy import select
from sqlalchemy.orm import Session

from app.bot.context import Bot
from app.bot.markers import marker_of, reply_marker
from app.github.errors import ForgeRefusedError
from app.store.tables import Request

log = logging.getLogger(__name__)


def reposter_of(session: Session, repo: str, number: int, body: str) -> Request | None:
    """The request of which this comment may be a duplicate reply or mention."""
    reposters = session.scalars(select(Request).filter_by(repo=repo, number=number, reposted=True))
    return next((request for request in reposters if request.marker in marker_of(body)), None)


def delete_duplicates(bot: Bot, request_id: int) -> None:
    """Keeps the reply that is being edited, and the first of each mention."""
    with bot.database.read() as session:
        request = session.get_one(Request, request_id)
    if not request.reposted:
        return
    comments = list(bot.forge.comments(request.repo, request.number))
    reply = next((comment for comment in comments if comment.id == request.reply_id), None)
    if reply is None:
        return
    kept = {reply_marker(request.marker): reply}
    for comment in comments:
        marker = marker_of(comment.body)
        # Anyone can copy a marker.
        ours = request.marker in marker and comment.author == reply.author
        if ours and kept.setdefault(marker, comment) is not comment:
            try:
                bot.forge.delete_comment(request.repo, comment.id)
            except ForgeRefusedError as error:
                log.warning("The duplicate %s was not deleted: %s", comment.html_url, error)
