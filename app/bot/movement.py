"""Noticing that a PR has moved past the commit that was measured."""

from sqlalchemy import ColumnElement, select

from app.bot.context import Bot
from app.store.tables import PinnedPull


def notice_moves(bot: Bot, *which: ColumnElement[bool]) -> None:
    """Asks the forge for the heads, since a webhook about a push may be late or never come."""
    with bot.database.read() as session:
        pins = session.scalars(select(PinnedPull).where(~PinnedPull.moved, *which)).all()
    pulls = {key: bot.forge.pull(*key) for key in {(pin.repo, pin.number) for pin in pins}}
    moved = [pin.id for pin in pins if (pull := pulls[pin.repo, pin.number]) and pull.head_sha != pin.sha]
    if not moved:
        return
    with bot.database.write() as session:
        for pin in session.scalars(select(PinnedPull).where(PinnedPull.id.in_(moved))):
            pin.moved = True
            pin.run.request.mark_stale(urgent=False)
