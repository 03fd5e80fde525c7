"""The two ways in which a job stops early."""

from typing import Literal

Step = Literal["fetch", "config", "setup", "build", "measure", "explain", "upload"]


class JobError(Exception):
    """A failure that the requester can act on. `excerpt` quotes the output that matters."""

    def __init__(self, step: Step, message: str, excerpt: str = "") -> None:
        super().__init__(message)
        self.step: Step = step
        self.message = message
        self.excerpt = excerpt


class JobCancelledError(Exception):
    """The job is no longer wanted, so it has no result."""
