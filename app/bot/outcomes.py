"""From a runner's zip to the job's part of the reply."""

import logging
import tempfile
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from sqlalchemy import select
from sqlalchemy.exc import OperationalError

from app.bot.checks import count_regressions
from app.bot.context import Bot
from app.bot.grammar.reproduce import REPRODUCE_FILE, reproduce_command
from app.bot.reproduction import contradictions, experiment_key
from app.store.archives import BadArtifactError, add_files, check_archive, read_results, unpacked
from app.store.tables import Job, JobState
from templates.replies import REPORTS_LIMIT, say
from templates.report import PAGE_DATA, render_headline, render_report, write_reports
from workers.model.results import Failure, Results

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Summary:
    state: JobState
    headline: str
    report: str
    experiment: str | None = None
    regressions: int = 0

    def store(self, job: Job) -> None:
        job.uploaded, job.experiment, job.regressions = self.state, self.experiment, self.regressions
        job.headline, job.report = self.headline, self.report


def complete_upload(bot: Bot, job_id: int, upload: Path) -> Summary:
    """Adds the reports to the zip. The reply's share is rendered now, so that no edit reads the zip."""
    try:
        return _complete(bot, job_id, upload)
    except (BadArtifactError, OSError, OperationalError):
        raise
    except Exception as error:
        # The same zip would fail the same way, so the runner must not go on offering it.
        log.exception("The results could not be rendered", extra={"job": job_id})
        raise BadArtifactError(
            "The results could not be rendered. The server's log has the cause."
        ) from error


def _complete(bot: Bot, job_id: int, upload: Path) -> Summary:
    with bot.database.read() as session:
        job = session.get_one(Job, job_id)
        spec = job.run.job_spec
        limit = REPORTS_LIMIT // len(job.run.jobs)
    check_archive(upload, bot.settings.max_artifact_bytes)
    results = read_results(upload)
    if not (results.rows or results.checks or results.failure or spec.options.asm or spec.options.costmodel):
        failure = Failure(step="measure", message=say("remarks.nothing_measured"))
        results = results.model_copy(update={"failure": failure})
    with tempfile.TemporaryDirectory(dir=upload.parent) as name:
        folder = Path(name)
        with unpacked(upload, PAGE_DATA, folder):
            write_reports(results, folder)
        (folder / REPRODUCE_FILE).write_text(reproduce_command(spec) + "\n", encoding="utf-8")
        add_files(upload, folder)
    headline = render_headline(results)
    link = partial(bot.artifacts.file_url, job.link)
    if results.failure:
        return Summary("failed", headline, render_report(results, link=link, limit=limit))
    experiment = experiment_key(spec, results, job.pool)
    warning = ""
    if pairs := contradictions(_earlier_results(bot, job, experiment), results):
        headline = say("remarks.headline_not_reproduced", headline=headline)
        warning = say("remarks.not_reproduced", pairs=pairs) + "\n\n"
    report = render_report(results, link=link, limit=limit - len(warning))
    return Summary("done", headline, warning + report, experiment, count_regressions(spec, results))


def summarise_failure(bot: Bot, job: Job, failure: Failure) -> Summary:
    """For a job that has no zip. Its live log takes the place of the one in the zip."""
    bot.artifacts.append_log(job.link, f"{failure.message}\n")
    results = Results(failure=failure)
    link = partial(bot.artifacts.file_url, job.link)
    report = render_report(results, link=link, limit=REPORTS_LIMIT // len(job.run.jobs))
    return Summary("failed", render_headline(results), report)


def _earlier_results(bot: Bot, job: Job, experiment: str) -> Results:
    with bot.database.read() as session:
        # With the state in the query, SQLite would go through every finished job.
        alike = select(Job.link, Job.state).where(Job.experiment == experiment, Job.run_id != job.run_id)
        rows = session.execute(alike.order_by(Job.id.desc()))
        link = next((link for link, state in rows if state == "done"), None)
    if link and bot.artifacts.zip_path(link).exists():
        return read_results(bot.artifacts.zip_path(link))
    return Results()
