"""Working through the stored deliveries: each thread's in order, with pauses for those that fail."""

import logging
import time

from sqlalchemy import false, func, select
from sqlalchemy.exc import OperationalError

from app.bot.context import Bot
from app.bot.handling import AlreadyHandledError, give_up, handle
from app.bot.loop import IDLE_SECONDS, backoff_seconds
from app.github.errors import ForgeUnavailableError
from app.store.tables import Delivery

log = logging.getLogger(__name__)

# After an error that is not the forge's, so that one comment cannot block its thread for good.
MAX_ERRORS = 3
BATCH = 20

# Unlike NOT, a comparison uses the index.
_WAITING = Delivery.handled == false()


def handle_deliveries(bot: Bot) -> float:
    """Handles what is due. Returns the seconds until more is."""
    held_up = select(Delivery.thread).where(_WAITING, Delivery.retry_at > time.time())
    with bot.database.read() as session:
        due = select(Delivery).where(_WAITING, Delivery.thread.not_in(held_up))
        batch = session.scalars(due.order_by(Delivery.id).limit(BATCH)).all()
        if not batch:
            retry_at = session.scalar(
                select(func.min(Delivery.retry_at)).where(_WAITING, Delivery.retry_at > 0)
            )
            return retry_at - time.time() if retry_at else IDLE_SECONDS
    postponed = set()
    for delivery in batch:
        if delivery.thread not in postponed and not _attempt(bot, delivery):
            postponed.add(delivery.thread)
    return 0


def _attempt(bot: Bot, delivery: Delivery) -> bool:
    """False when the delivery has to wait."""
    wait, own_error = backoff_seconds(delivery.failures), False
    try:
        handle(bot, delivery)
        return True
    except AlreadyHandledError:
        return True
    except OperationalError:
        raise  # the database is down or its disk is full, which is not this delivery's doing
    except ForgeUnavailableError as error:
        log.warning("Delivery %s waits: %s", delivery.guid, error)
        wait = max(wait, error.wait_seconds)
    except Exception:
        log.exception("Delivery %s could not be handled", delivery.guid)
        own_error = True
        if delivery.errors + 1 >= MAX_ERRORS:
            give_up(bot, delivery)
            return True
    with bot.database.write(news=False) as session:
        stored = session.get_one(Delivery, delivery.id)
        stored.failures += 1
        stored.errors += own_error
        stored.retry_at = time.time() + wait
    return False
