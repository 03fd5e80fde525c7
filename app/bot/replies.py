"""A request's rows, as the values that the reply's templates take."""

from sqlalchemy.orm import Session

from app.bot.context import Bot
from app.bot.markers import ping_marker, reply_marker
from app.bot.queueing import jobs_ahead
from app.store.tables import Job, Request, Run
from templates.replies import JobView, RunView, render_reply, say
from workers.model.results import LOG_FILE

MAX_EARLIER_RUNS = 10


def reply_body(bot: Bot, session: Session, request: Request) -> str:
    *before, latest = request.runs
    earlier = [run for run in reversed(before) if any(job.reported for job in run.jobs)]
    views = [_run_view(bot, session, run) for run in (latest, *earlier[:MAX_EARLIER_RUNS])]
    body = render_reply(bot.settings.name, views[0], views[1:], len(earlier))
    if not bot.settings.public_url and any(job.log_url for view in views for job in view.jobs):
        body += "\n\n" + say("remarks.local_links")
    return f"{body}\n\n{reply_marker(request.marker)}"


def ping_body(bot: Bot, session: Session, run: Run) -> str:
    line = say("run.ping", run=_run_view(bot, session, run), login=run.requester, url=run.request.reply_url)
    return f"{' '.join(line.split())} {ping_marker(run.request.marker, run.id)}"


def _run_view(bot: Bot, session: Session, run: Run) -> RunView:
    return RunView(
        line=run.line,
        text=run.text,
        arms=run.job_spec.arms if run.spec else (),
        jobs=[_job_view(bot, session, job) for job in run.jobs],
        cancelled=run.cancelled,
        moved=[(pull.number, pull.sha) for pull in run.pulls if pull.moved],
    )


def _job_view(bot: Bot, session: Session, job: Job) -> JobView:
    artifacts = bot.artifacts
    has_zip = job.reported and artifacts.zip_path(job.link).exists()
    has_log = has_zip or artifacts.live_log_path(job.link).exists()
    return JobView(
        target=job.target,
        state=job.state,
        offline=job.offline,
        ahead=jobs_ahead(session, job) if job.state == "queued" else 0,
        attempts=job.attempts,
        step=job.step,
        headline=job.headline if job.reported else "",
        report=job.report if job.reported else "",
        zip_url=artifacts.zip_url(job.link) if has_zip else None,
        log_url=artifacts.file_url(job.link, LOG_FILE) if has_log else None,
        page_url=artifacts.page_url(job.link),
    )
