"""The tables. Times are seconds since the epoch; repository names are in lower case."""

import secrets
import time
from typing import Literal

from sqlalchemy import (
    JSON,
    BigInteger,
    Dialect,
    Double,
    ForeignKey,
    Index,
    String,
    Text,
    TypeDecorator,
    UniqueConstraint,
)
from sqlalchemy.orm import DeclarativeBase, Mapped, mapped_column, relationship

from workers.model.spec import JobSpec

JobState = Literal["queued", "running", "done", "failed", "lost", "expired", "cancelled"]
ACTIVE: tuple[JobState, ...] = ("queued", "running")
FAILED: tuple[JobState, ...] = ("failed", "lost", "expired")

RunKind = Literal["jobs", "answer", "mistake", "refusal"]
CancelReason = Literal["asked", "replaced", "withdrawn"]
Ping = Literal["none", "owed", "tried", "sent"]


class _Text(TypeDecorator[str]):
    """PostgreSQL refuses a NUL, which a comment or a runner may send."""

    impl = Text
    cache_ok = True

    def process_bind_param(self, value: str | None, dialect: Dialect) -> str | None:
        return value and value.replace("\0", "\ufffd")


class Table(DeclarativeBase):
    type_annotation_map = {str: _Text, float: Double, list[str]: JSON}  # noqa: RUF012


def _unguessable() -> str:
    return secrets.token_hex(16)


class Delivery(Table):
    """A webhook that was accepted. The row outlives its handling, so that a redelivery is known."""

    __tablename__ = "deliveries"

    id: Mapped[int] = mapped_column(primary_key=True)
    guid: Mapped[str] = mapped_column(unique=True)
    thread: Mapped[str]
    event: Mapped[str]
    received_at: Mapped[float] = mapped_column(default=time.time, index=True)
    handled: Mapped[bool] = mapped_column(default=False, index=True)
    failures: Mapped[int] = mapped_column(default=0)
    # The failures that were not an outage.
    errors: Mapped[int] = mapped_column(default=0)
    retry_at: Mapped[float] = mapped_column(default=0)


class Request(Table):
    """A comment that addressed the bot, and the one reply to it."""

    __tablename__ = "requests"
    __table_args__ = (UniqueConstraint("repo", "number", "source"),)

    id: Mapped[int] = mapped_column(primary_key=True)
    repo: Mapped[str]
    number: Mapped[int]
    source: Mapped[str]
    url: Mapped[str]
    # The comment as last seen.
    fingerprint: Mapped[str] = mapped_column(default="")
    body_digest: Mapped[str] = mapped_column(default="")
    written_at: Mapped[float] = mapped_column(default=0)
    deleted: Mapped[bool] = mapped_column(default=False)

    marker: Mapped[str] = mapped_column(default=_unguessable)
    reply_id: Mapped[int | None] = mapped_column(BigInteger)
    reply_url: Mapped[str] = mapped_column(default="")
    reply_digest: Mapped[str] = mapped_column(default="")
    # Set before posting, since a post that seems to fail may have created the comment.
    post_tried: Mapped[bool] = mapped_column(default=False)
    # Such a post was made again, so the thread may yet get both.
    reposted: Mapped[bool] = mapped_column(default=False)
    # Counts changes, so that one made during an edit is not taken as published.
    revision: Mapped[int] = mapped_column(default=0)
    stale_since: Mapped[float | None] = mapped_column(index=True)
    urgent: Mapped[bool] = mapped_column(default=False)
    failures: Mapped[int] = mapped_column(default=0)
    # The failures that were not an outage.
    errors: Mapped[int] = mapped_column(default=0)
    retry_at: Mapped[float] = mapped_column(default=0)

    runs: Mapped[list["Run"]] = relationship(back_populates="request", order_by="Run.id")

    def mark_stale(self, *, urgent: bool) -> None:
        """The reply needs an edit. One that is not urgent shows only progress, and may wait."""
        self.revision = (self.revision or 0) + 1
        self.stale_since = self.stale_since or time.time()
        self.urgent = self.urgent or urgent


class Run(Table):
    """One reading of a request's command. An edit that re-runs adds another."""

    __tablename__ = "runs"
    __table_args__ = (Index("ix_runs_requester", "requester", "asked_at"),)

    id: Mapped[int] = mapped_column(primary_key=True)
    request_id: Mapped[int] = mapped_column(ForeignKey("requests.id"), index=True)
    kind: Mapped[RunKind] = mapped_column(String(20))
    requester: Mapped[str]
    # False when somebody other than the requester may have written the command.
    attributed: Mapped[bool] = mapped_column(default=True)
    line: Mapped[str] = mapped_column(default="")
    # The Command that `retry` would repeat, as JSON. Only one whose sender was allowed to run it.
    command: Mapped[str | None]
    # Markdown: the whole answer, or remarks to go with the jobs' results.
    text: Mapped[str] = mapped_column(default="")
    spec: Mapped[str | None]
    # The repository that is measured.
    repo: Mapped[str] = mapped_column(default="")
    private: Mapped[bool] = mapped_column(default=False)
    # Both that repository and the thread are public, so the dashboard may show the jobs.
    listed: Mapped[bool] = mapped_column(default=False)
    asked_at: Mapped[float]
    # When the command itself was written, by the forge's clock. An edit to the prose does not change it.
    written_at: Mapped[float] = mapped_column(default=0)
    cancelled: Mapped[CancelReason | None] = mapped_column(String(20))
    ping: Mapped[Ping] = mapped_column(String(20), default="none")

    request: Mapped[Request] = relationship(back_populates="runs")
    jobs: Mapped[list["Job"]] = relationship(back_populates="run", order_by="Job.id")
    pulls: Mapped[list["PinnedPull"]] = relationship(back_populates="run", order_by="PinnedPull.id")

    @property
    def job_spec(self) -> JobSpec:
        """Only a run that has jobs has one."""
        return JobSpec.model_validate_json(self.spec or "")

    @property
    def active(self) -> bool:
        return any(job.state in ACTIVE for job in self.jobs)

    @property
    def failed(self) -> bool:
        return self.kind in ("mistake", "refusal") or any(job.state in FAILED for job in self.jobs)


class PinnedPull(Table):
    """The head that an unmerged PR had when a run was asked for."""

    __tablename__ = "pinned_pulls"
    __table_args__ = (Index("ix_pinned_pulls_pull", "repo", "number"),)

    id: Mapped[int] = mapped_column(primary_key=True)
    run_id: Mapped[int] = mapped_column(ForeignKey("runs.id"), index=True)
    repo: Mapped[str]
    number: Mapped[int]
    sha: Mapped[str]
    fork: Mapped[bool]
    moved: Mapped[bool] = mapped_column(default=False)

    run: Mapped[Run] = relationship(back_populates="pulls")


class SeenHead(Table):
    """The last push to a PR that a webhook told of."""

    __tablename__ = "seen_heads"

    repo: Mapped[str] = mapped_column(primary_key=True)
    number: Mapped[int] = mapped_column(primary_key=True)
    sha: Mapped[str]
    pushed_at: Mapped[float]


class Watch(Table):
    """How far a repository's comments have been read, by the forge's clock."""

    __tablename__ = "watches"

    repo: Mapped[str] = mapped_column(primary_key=True)
    started_at: Mapped[float]
    read_until: Mapped[float]
    public: Mapped[bool] = mapped_column(default=True)


class Job(Table):
    """One run on one target."""

    __tablename__ = "jobs"

    id: Mapped[int] = mapped_column(primary_key=True)
    run_id: Mapped[int] = mapped_column(ForeignKey("runs.id"), index=True)
    target: Mapped[str]
    state: Mapped[JobState] = mapped_column(String(20), default="queued", index=True)
    # The secret part of its artifacts' addresses.
    link: Mapped[str] = mapped_column(default=_unguessable, unique=True)
    pool: Mapped[str | None]
    offline: Mapped[bool] = mapped_column(default=False)
    queued_at: Mapped[float] = mapped_column(default=time.time)
    # Its place in a round-robin over the users who wait for its pool.
    turn: Mapped[int] = mapped_column(default=0)
    # Set once it is next in its pool, and only then can it be claimed. 0 until the broker has the message.
    sent_at: Mapped[float | None]

    attempts: Mapped[int] = mapped_column(default=0)
    runner: Mapped[str | None]
    lease: Mapped[str | None]
    lease_ends_at: Mapped[float] = mapped_column(default=0)
    step: Mapped[str] = mapped_column(default="")
    detail: Mapped[str] = mapped_column(default="")
    started_at: Mapped[float | None]
    finished_at: Mapped[float | None]
    # Its zip and log were removed by the retention limits.
    purged: Mapped[bool] = mapped_column(default=False)
    # Its commit's check is behind: it is told once that the job is pending, and once how it ended.
    check_owed: Mapped[bool] = mapped_column(default=True)
    check_id: Mapped[int | None] = mapped_column(BigInteger)

    # What the uploaded zip says, which counts once the runner finishes the job.
    uploaded: Mapped[JobState | None] = mapped_column(String(20))
    headline: Mapped[str] = mapped_column(default="")
    report: Mapped[str] = mapped_column(default="")
    regressions: Mapped[int] = mapped_column(default=0)
    # Equal for jobs that measured the same thing on the same pool.
    experiment: Mapped[str | None] = mapped_column(index=True)

    run: Mapped[Run] = relationship(back_populates="jobs")

    @property
    def reported(self) -> bool:
        """Whether its runner finished it, so that its headline, report and zip count."""
        return self.state in ("done", "failed")


class Pool(Table):
    """Runners with the same labels and CPU."""

    __tablename__ = "pools"

    name: Mapped[str] = mapped_column(primary_key=True)
    labels: Mapped[list[str]]
    cpu: Mapped[str]
    emulated: Mapped[bool]
    seen_at: Mapped[float]


class RunnerToken(Table):
    __tablename__ = "runner_tokens"

    name: Mapped[str] = mapped_column(primary_key=True)
    digest: Mapped[str] = mapped_column(unique=True)
    created_at: Mapped[float] = mapped_column(default=time.time)
    # From its runner's last hello.
    pool: Mapped[str | None]
    seen_at: Mapped[float | None]
