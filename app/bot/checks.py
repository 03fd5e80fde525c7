"""A job's check on the commit that it measures: pending, and then its verdict."""

import logging
import time
from collections.abc import Iterable

from app.bot.context import Bot
from app.github.errors import ForgeRefusedError
from app.github.objects import Check
from app.store.tables import ACTIVE, Job
from templates.replies import say
from workers.model.config import parse_config
from workers.model.results import Results
from workers.model.spec import JobSpec

log = logging.getLogger(__name__)


def count_regressions(spec: JobSpec, results: Results) -> int:
    """Rows in which the last commit is slower than the baseline, on the baseline's runtime."""
    base, last = spec.arms[0], spec.arms[-1]
    suspects = {arm.name for arm in spec.arms if arm.commit == last.commit and arm.runtime == base.runtime}
    return sum(
        row.verdict == "slower" and row.arm in suspects and row.against is None and not row.control
        for row in results.rows
    )


def publish_checks(bot: Bot, job_ids: Iterable[int]) -> None:
    for job_id in job_ids:
        _publish_check(bot, job_id)


def _publish_check(bot: Bot, job_id: int) -> None:
    with bot.database.read() as session:
        job = session.get_one(Job, job_id)
        repo, check = job.run.repo, _describe(bot, job)
    pending, check_id = job.state in ACTIVE, job.check_id
    # Like progress, it leaves the write allowance to results. It stays owed until the reply's next edit.
    if pending and bot.forge.budget.free_at(urgent=False) > time.time():
        return
    try:
        if check:
            check_id = bot.forge.post_check(repo, check, check_id)
    except ForgeRefusedError as error:
        log.warning("The forge refused the check, which takes a permission: %s", error, extra={"job": job_id})
    with bot.database.write(news=False) as session:
        job = session.get_one(Job, job_id)
        # A job that ended meanwhile is still owed its verdict.
        job.check_id, job.check_owed = check_id, pending and job.state not in ACTIVE


def _describe(bot: Bot, job: Job) -> Check | None:
    spec = job.run.job_spec
    commit = spec.arms[-1].commit
    # Without two commits there is no regression to find, and a pass would cover up an earlier failure.
    if commit is None or commit.back or commit == spec.arms[0].commit:
        return None
    # A private thread's results do not go on a public commit.
    if not job.run.listed and job.run.request.repo != job.run.repo and not job.run.private:
        return None
    measured = job.state == "done"
    fails = parse_config(spec.config).fail_on_regression and (job.regressions or not measured)
    url = job.run.request.reply_url or job.run.request.url
    return Check(
        name=f"{bot.settings.name} / {job.target}" if job.target else bot.settings.name,
        sha=commit.sha,
        state="pending"
        if job.state in ACTIVE
        else "failure"
        if fails
        else "success"
        if measured
        else "neutral",
        title=say("remarks.check_title", state=job.state, regressions=job.regressions),
        summary=say("remarks.check_summary", headline=job.headline if job.reported else "", url=url),
        url=url,
    )
