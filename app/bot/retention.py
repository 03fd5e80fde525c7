"""Removing old zips, logs and records of deliveries. Jobs' verdicts and reports stay."""

import logging
import shutil
import time
from collections import Counter
from contextlib import suppress

from sqlalchemy import delete, select

from app.bot.context import Bot
from app.store.artifacts import INCOMING_PREFIX, LINK
from app.store.tables import ACTIVE, Delivery, Job

log = logging.getLogger(__name__)

DAY = 24 * 3600
SWEEP_SECONDS = 3600
# GitHub redelivers for 3 days, and GitHub Enterprise Server for 7.
DELIVERY_DAYS = 30


def sweep(bot: Bot) -> float:
    now, settings = time.time(), bot.settings
    written, sizes = _survey(bot)
    total = sizes.total()
    for link in sorted(written, key=written.__getitem__):
        if written[link] > now - settings.retention_days * DAY and total <= settings.max_stored_bytes:
            break
        if _purge(bot, link):
            total -= sizes[link]
    with bot.database.write(news=False) as session:
        session.execute(
            delete(Delivery).where(Delivery.received_at < now - DELIVERY_DAYS * DAY, Delivery.handled)
        )
    return SWEEP_SECONDS


def _survey(bot: Bot) -> tuple[dict[str, float], Counter[str]]:
    """When each job's files were last written, and their size. Uploads that a crash left are removed."""
    written: dict[str, float] = {}
    sizes: Counter[str] = Counter()
    for path in bot.artifacts.folder.iterdir():
        with suppress(FileNotFoundError):
            status = path.stat()
            if LINK.fullmatch(path.stem):
                written[path.stem] = max(written.get(path.stem, 0), status.st_mtime)
                sizes[path.stem] += status.st_size
            elif path.name.startswith(INCOMING_PREFIX) and status.st_mtime < time.time() - SWEEP_SECONDS:
                shutil.rmtree(path)
    return written, sizes


def _purge(bot: Bot, link: str) -> bool:
    with bot.database.read() as session:
        job = session.execute(select(Job.id, Job.state).where(Job.link == link)).first()
    # A file with no job is not this database's to remove.
    if job is None or job.state in ACTIVE:
        return False
    # The files go first, since on a full disk that is what lets the database be written.
    bot.artifacts.zip_path(link).unlink(missing_ok=True)
    bot.artifacts.live_log_path(link).unlink(missing_ok=True)
    with bot.database.write(news=False) as session:
        session.get_one(Job, job.id).purged = True
    log.info("The zip and log have expired", extra={"job": job.id})
    return True
