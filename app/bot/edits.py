"""Whether a comment, or an edit to one, runs its command. No I/O."""

import hashlib
from typing import Literal

from app.bot.grammar.command import Command
from app.github.events import CommentEvent
from app.store.tables import Request, Run

# "reconsider" runs the command again only if its last run failed or its PR has moved.
# "doubt" is for a new command whose writer is not known, which is answered and not run.
Decision = Literal["ignore", "run", "reconsider", "doubt", "withdraw"]


def digest(body: str) -> str:
    return hashlib.sha256(body.encode()).hexdigest()


def decide(
    event: CommentEvent, command: Command | None, previous: Command | None, known: Request | None
) -> Decision:
    """`previous` is the command before this edit; `known` is the comment as the bot last saw it."""
    if known and known.deleted:
        return "ignore"
    if event.action == "deleted":
        return "withdraw" if known or command else "ignore"
    if known and (
        event.action == "created"
        or event.written_at < known.written_at
        or digest(event.body) == known.body_digest
    ):
        return "ignore"  # late, or delivered twice
    if command is None:
        return "withdraw" if known or previous else "ignore"
    sender_changed_it = previous is None or previous.fingerprint != command.fingerprint
    if known is None:
        return "run" if sender_changed_it else "ignore"
    if sender_changed_it:
        return "run" if command.fingerprint != known.fingerprint else "ignore"
    if event.sender != event.author:
        # Tidying someone else's comment never runs their code, even code that the bot has not seen.
        return "ignore"
    if command.fingerprint != known.fingerprint:
        return "doubt"  # the edit that changed the command was missed, or is still on its way
    return "reconsider" if command.action == "run" else "ignore"


def is_vouched_for(run: Run, author: str) -> bool:
    """Whether the command is known to come from the comment's author, or from someone who may run it.

    No other gets the author's permission from a rewording.
    """
    return run.attributed and (run.requester == author or run.command is not None)
