"""What a comment asks for."""

import hashlib
from typing import Literal

from pydantic import Field

from workers.model.base import Value
from workers.model.spec import Options, Snippet

Action = Literal["run", "help", "cancel", "retry", "queue"]

MAX_COMMENT_CHARACTERS = 65_536
MAX_TARGETS = 8
MAX_ARMS = 10


class PullRef(Value):
    number: int
    # "owner/name"; None means the thread's repository, or its tracker default.
    repo: str | None = None


class Revision(Value):
    """A SHA, branch or tag, then `back` first parents. `A vs previous` is the pair A~1, A."""

    name: str
    back: int = 0

    def __str__(self) -> str:
        return f"{self.name}~{self.back}" if self.back else self.name


class Range(Value):
    """The commits after `start`, up to and including `end`, oldest first."""

    start: Revision
    end: Revision


# A PullRef among the commits stands for that PR's head alone.
CommitRef = Revision | Range | PullRef


class Mistake(Value):
    """Both fields may repeat what the user typed, so they are plain text, never Markdown."""

    cause: str
    # The whole command line with every mistake put right, where that can be guessed.
    corrected: str | None = None


class Command(Value):
    """With any `errors`, nothing may run."""

    action: Action = "run"
    # The command line as typed, from the mention on.
    line: str = ""
    # Lower case and without the dash, each once. Empty means the default pool.
    targets: tuple[str, ...] = ()
    pulls: tuple[PullRef, ...] = ()
    commits: tuple[CommitRef, ...] = ()
    runtimes: tuple[str, ...] = ()
    env: dict[str, str] = Field(default_factory=dict)
    # Empty, or the baseline's own variables followed by those of each other side.
    side_env: tuple[dict[str, str], ...] = ()
    snippet: Snippet | None = None
    options: Options = Options()
    errors: tuple[Mistake, ...] = ()

    @property
    def fingerprint(self) -> str:
        """Changes with the command line or the snippet, and not with the prose around them."""
        code = f"{self.snippet.language}\n{self.snippet.code}" if self.snippet else ""
        return hashlib.sha256(f"{self.line}\n{code}".encode(errors="replace")).hexdigest()
