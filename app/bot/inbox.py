"""Storing events for `intake`. It is quick, and calls nothing outside."""

from collections.abc import Sequence

from sqlalchemy import insert, select

from app.bot.context import Bot
from app.bot.markers import is_marked
from app.github.events import CommentEvent, Event
from app.settings import ServerSettings
from app.store.tables import Delivery


def may_concern(settings: ServerSettings, event: Event) -> bool:
    if not settings.serves(event.thread.repo):
        return False
    if not isinstance(event, CommentEvent):
        return True
    if is_marked(event.body):
        return event.action == "created"  # it may be a duplicate
    return settings.name.lower() in f"{event.body}\n{event.previous_body}".lower()


def store(bot: Bot, deliveries: Sequence[tuple[str, Event]]) -> set[str]:
    """Takes pairs of a GUID and an event, and returns the GUIDs that were new."""
    events = dict(deliveries)
    with bot.database.write() as session:
        known = set(session.scalars(select(Delivery.guid).where(Delivery.guid.in_(events))))
        rows = [
            {
                "guid": guid,
                "thread": f"{event.thread.repo}#{event.thread.number}",
                "event": event.model_dump_json(),
            }
            for guid, event in events.items()
            if guid not in known
        ]
        if rows:
            session.execute(insert(Delivery), rows)
    return events.keys() - known
