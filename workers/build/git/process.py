"""Running git so that it can be cancelled, and so that nothing in a repository runs with it."""

import os
import signal
import subprocess
import tempfile
import threading
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

from workers.model.errors import JobCancelledError, JobError

POLL_SECONDS = 0.05

_SETTINGS = {
    "core.hooksPath": os.devnull,
    "core.fsmonitor": "false",
    "protocol.version": "2",
    # A redirect could lead away from the allowed hosts, and take the token along.
    "http.followRedirects": "false",
    "http.lowSpeedLimit": "1",
    "http.lowSpeedTime": "300",
    # Whole packs appear at once, so a commit that is present has all its objects.
    "fetch.unpackLimit": "1",
    "fetch.negotiationAlgorithm": "skipping",
    "gc.autoDetach": "false",
    "gc.pruneExpire": "never",
}
_ISOLATED = {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1", "GIT_ATTR_NOSYSTEM": "1"}
# Other GIT_ variables, as set inside a hook, would point git at another repository or log the token.
_INHERITED = ("GIT_SSH", "GIT_SSL", "GIT_ASKPASS", "GIT_EXEC_PATH", "GIT_CONFIG_GLOBAL", "GIT_CONFIG_SYSTEM")


@dataclass(frozen=True)
class Git:
    cwd: Path
    cancel: threading.Event | None = None
    # The machine's own git settings hold credentials and proxies, but also filters.
    user_config: bool = False
    settings: Mapping[str, str] = field(default_factory=dict, repr=False)
    variables: Mapping[str, str] = field(default_factory=dict)

    def on_tree(self, tree: Path, index: Path) -> "Git":
        """This bare repository, working on a folder whose own .git it never reads."""
        paths = {"GIT_DIR": str(self.cwd), "GIT_WORK_TREE": str(tree), "GIT_INDEX_FILE": str(index)}
        return replace(self, cwd=tree, variables=paths)

    def run(self, *arguments: str, failure: str, stdin: str = "") -> str:
        status, output, errors = self._call(arguments, stdin)
        if status:
            lines = [line for line in errors.splitlines() if line.strip() and not line.startswith("hint:")]
            raise JobError("fetch", failure, "\n".join(line[:300] for line in lines[-12:]))
        return output

    def ask(self, *arguments: str) -> str | None:
        """The answer, or None where git says no."""
        status, output, _ = self._call(arguments, "")
        return None if status else output

    def check_cancel(self) -> None:
        if self.cancel and self.cancel.is_set():
            raise JobCancelledError

    def _call(self, arguments: tuple[str, ...], stdin: str) -> tuple[int, str, str]:
        self.check_cancel()
        # A file, because communicate() cannot resume writing to a pipe after a timeout.
        with tempfile.TemporaryFile() as source:
            source.write(os.fsencode(stdin))
            source.seek(0)
            try:
                process = subprocess.Popen(
                    ["git", *arguments],
                    cwd=self.cwd,
                    env=self._environment(),
                    stdin=source,
                    stdout=subprocess.PIPE,
                    stderr=subprocess.PIPE,
                    start_new_session=True,
                    umask=0o022,
                )
            except OSError as error:
                raise JobError("fetch", f"Could not run git: {error}.") from error
        with process:
            try:
                while True:
                    with suppress(subprocess.TimeoutExpired):
                        output, errors = process.communicate(timeout=POLL_SECONDS)
                        text = os.fsdecode(output).removesuffix("\n")
                        return process.returncode, text, errors.decode(errors="replace")
                    self.check_cancel()
            except BaseException:
                _stop(process)
                raise

    def _environment(self) -> dict[str, str]:
        environment = {
            name: value
            for name, value in os.environ.items()
            if not name.startswith("GIT_") or name.startswith(_INHERITED)
        }
        settings = {**_SETTINGS, **self.settings}
        if not self.user_config:
            environment |= _ISOLATED
            settings["core.attributesFile"] = os.devnull
        for number, (key, value) in enumerate(settings.items()):
            environment |= {f"GIT_CONFIG_KEY_{number}": key, f"GIT_CONFIG_VALUE_{number}": value}
        return environment | {
            "GIT_CONFIG_COUNT": str(len(settings)),
            "GIT_TERMINAL_PROMPT": "0",
            "GIT_OPTIONAL_LOCKS": "0",
            "GIT_NO_LAZY_FETCH": "1",
            "GIT_NO_REPLACE_OBJECTS": "1",
            "LC_ALL": "C",
            **self.variables,
        }


def _stop(process: subprocess.Popen[bytes]) -> None:
    """SIGTERM first, on which git removes its lock files."""
    with suppress(ProcessLookupError):
        os.killpg(process.pid, signal.SIGTERM)
        try:
            process.wait(timeout=2)
        except subprocess.TimeoutExpired:
            os.killpg(process.pid, signal.SIGKILL)


def split_nul(output: str) -> list[str]:
    return [item for item in output.split("\0") if item]
