"""A finished job's verdict, on the commit that it measured."""

import logging

from app.bot.context import Bot
from app.github.errors import ForgeRefusedError
from app.github.objects import Check
from app.store.tables import Job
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


def publish_check(bot: Bot, job_id: int) -> None:
    with bot.database.read() as session:
        job = session.get_one(Job, job_id)
        repo, check = job.run.repo, _describe(bot, job)
    try:
        if check:
            bot.forge.post_check(repo, check)
    except ForgeRefusedError as error:
        log.warning("The forge refused the check, which takes a permission: %s", error, extra={"job": job_id})
    with bot.database.write(news=False) as session:
        session.get_one(Job, job_id).check_owed = False


def _describe(bot: Bot, job: Job) -> Check | None:
    spec = JobSpec.model_validate_json(job.run.spec or "")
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
        conclusion="failure" if fails else "success" if measured else "neutral",
        title=say("remarks.check_title", measured=measured, regressions=job.regressions),
        summary=say("remarks.check_summary", headline=job.headline, url=url),
        url=url,
    )
