"""One runner's attempt at one job: claim, run, upload, finish."""

import logging
import secrets
import shutil
import threading
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import get_args

from workers.model.errors import JobCancelledError, Step
from workers.model.protocol import Claim, Claimant, Finish
from workers.model.results import LOG_FILE, Failure, Results
from workers.model.site import Site
from workers.model.spec import JobSpec
from workers.runner.archive import write_archive
from workers.runner.client import (
    NotOursError,
    RejectedError,
    ServerClient,
    ServerError,
    UnreachableError,
    persist,
)
from workers.runner.heartbeat import Pulse

Engine = Callable[[JobSpec, Site, Path, Callable[[str, str], None], threading.Event], Results]

# How long to keep trying while the server is unreachable.
CLAIM_SECONDS = 60
DELIVERY_SECONDS = 30 * 60

STEPS: dict[str, Step] = {step: step for step in get_args(Step)}

log = logging.getLogger(__name__)


class Attempt:
    def __init__(self, job_id: int, client: ServerClient, site: Site, engine: Engine) -> None:
        self.job_id = job_id
        self._client = client
        self._site = site
        self._engine = engine
        self._lease = secrets.token_urlsafe(24)
        self._folder = site.data_dir / "outgoing"
        # A name of its own, so that nothing left by another job can get into this one's zip.
        self._out = self._folder / secrets.token_hex(8)
        self._stop = threading.Event()
        self._wanted = True

    def give_back(self) -> None:
        """Stops the work, from any thread, and returns the job to the queue."""
        self._stop.set()

    def run(self, pool: str) -> None:
        claimant = Claimant(pool=pool, lease=self._lease)
        try:
            claim = persist(
                partial(self._client.claim, self.job_id, claimant), CLAIM_SECONDS, self._stop.is_set
            )
            log.info("Job %d: started, for %s.", self.job_id, claim.spec.repo)
            log.info("Job %d: %s.", self.job_id, self._carry_out(claim))
        except NotOursError:
            log.info("Job %d: not this runner's to do.", self.job_id)
        except ServerError as error:
            log.warning("Job %d: left to the server to offer again. %s", self.job_id, error)
        finally:
            shutil.rmtree(self._folder, ignore_errors=True)

    def _carry_out(self, claim: Claim) -> str:
        # A runner that was killed leaves its folder behind.
        shutil.rmtree(self._folder, ignore_errors=True)
        beat = partial(self._client.heartbeat, self.job_id, self._lease)
        with Pulse(beat, claim.heartbeat_seconds, self._out / LOG_FILE, self._drop) as pulse:
            finish = self._work(claim, pulse)
            if not self._wanted:
                return "cancelled"
            self._deliver(partial(self._client.finish, self.job_id, self._lease, finish))
        return "given back" if finish.give_back else "finished"

    def _work(self, claim: Claim, pulse: Pulse) -> Finish:
        site, archive = replace(self._site, git_token=claim.git_token), self._folder / "artifact.zip"
        try:
            self._out.mkdir(parents=True)
            self._engine(claim.spec, site, self._out, pulse.progress, self._stop)
            pulse.progress("upload", "")
            write_archive(self._out, archive, claim.max_artifact_bytes)
            self._deliver(partial(self._client.upload, self.job_id, self._lease, archive))
        except JobCancelledError:
            return Finish(give_back=True)
        except (RejectedError, UnreachableError) as error:
            if self._stop.is_set():
                return Finish(give_back=True)
            message = "The server did not take the zip."
            return Finish(failure=Failure(step="upload", message=message, excerpt=str(error)))
        except ServerError:
            raise
        except Exception as error:
            # Whatever went wrong, the requester gets an answer and the runner carries on.
            log.exception("Job %d: the runner failed.", self.job_id)
            message = (
                f"The runner failed ({self._cause(error)}). Its operator can find the details in its log."
            )
            return Finish(failure=Failure(step=STEPS.get(pulse.step, "setup"), message=message))
        return Finish()

    def _cause(self, error: Exception) -> str:
        if isinstance(error, OSError) and error.strerror:
            return error.strerror
        return "its disk is full" if self._site.has_full_disk() else type(error).__name__

    def _deliver(self, request: Callable[[], None]) -> None:
        persist(request, DELIVERY_SECONDS, self._stop.is_set)

    def _drop(self) -> None:
        self._wanted = False
        self._stop.set()
