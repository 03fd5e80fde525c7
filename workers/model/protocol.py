"""The runner API: what a runner and the server say to each other.

Every request carries `Authorization: Bearer RUNNER_TOKEN` (401 when it is unknown or revoked).
Requests about a claimed job also carry the lease in LEASE_HEADER. Each is safe to repeat.

    POST /api/runner/hello                Hello     -> Welcome     at start, then every `hello_seconds`
    POST /api/runner/jobs/{id}/claim      Claimant  -> Claim       409: not to be run here; drop the message
    POST /api/runner/jobs/{id}/heartbeat  Heartbeat -> Orders      every `heartbeat_seconds` and each step
    PUT  /api/runner/jobs/{id}/artifact   the zip   -> 204         413: too large; 422: no valid results.json
    POST /api/runner/jobs/{id}/finish     Finish    -> 204

The last three answer 409 when the lease is not the job's any more: the runner stops and drops the job.
"""

from pydantic import Field

from workers.model.base import Value
from workers.model.results import Failure, Machine
from workers.model.spec import JobSpec

HELLO_PATH = "/api/runner/hello"
CLAIM_PATH = "/api/runner/jobs/{job_id}/claim"
HEARTBEAT_PATH = "/api/runner/jobs/{job_id}/heartbeat"
ARTIFACT_PATH = "/api/runner/jobs/{job_id}/artifact"
FINISH_PATH = "/api/runner/jobs/{job_id}/finish"
LEASE_HEADER = "X-Benchbot-Lease"

MAX_HEARTBEAT_LOG_CHARACTERS = 100_000


class Hello(Value):
    """Runners with the same labels and CPU form a pool. Saying hello keeps that pool online."""

    labels: tuple[str, ...] = Field(max_length=200)
    machine: Machine


class Welcome(Value):
    pool: str
    # The Celery queue to consume.
    queue: str
    hello_seconds: float


class Claimant(Value):
    pool: str
    # A random secret, new for each claim. Sending the same one again recovers an answer that was lost.
    lease: str = Field(min_length=16, max_length=100)


class Claim(Value):
    spec: JobSpec
    heartbeat_seconds: float
    # With no heartbeat for this long, the job goes to another runner. Keep beating during the upload.
    lease_seconds: float
    max_artifact_bytes: int
    # Read-only, for this private repository alone; the user name to send with it is x-access-token.
    git_token: str | None = Field(default=None, repr=False)


class Heartbeat(Value):
    # The engine's step, such as "build". Empty leaves the step and detail as they were.
    step: str = Field(default="", max_length=40)
    detail: str = ""
    # Log text since the last heartbeat that the server answered.
    log: str = Field(default="", max_length=MAX_HEARTBEAT_LOG_CHARACTERS)


class Orders(Value):
    # The job is not wanted any more. Stop it; neither an upload nor `finish` is needed.
    cancel: bool = False


class Finish(Value):
    """Ends the job with the uploaded zip's results, unless a field says otherwise."""

    # Why there is no zip, for instance that it was too large.
    failure: Failure | None = None
    # The runner is going away without a result, so the job goes back to the queue.
    give_back: bool = False
