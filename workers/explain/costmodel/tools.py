"""One side's opt and llc, in its sandbox."""

import itertools
import re
import signal
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from workers.build.session import Command, Session
from workers.build.untrusted_files import read_text_inside
from workers.model.errors import JobError

TOOLS = ("opt", "llc")
# Crashes are expected by the hundred, so the status is printed rather than returned and logged.
SCRIPT = 'timeout -s KILL "$@"; echo "\n$?"'
# Symbolising a crash's stack takes far longer than compiling a batch.
ENV = {"LLVM_DISABLE_SYMBOLIZATION": "1"}
# From a kill, and from a `timeout` that could not start the tool.
MISHAP_STATUSES = {str(128 + signal.SIGKILL), "125", "126", "127"}
MISHAP = re.compile(r"out of memory|bad_alloc|No space left|Resource temporarily unavailable", re.IGNORECASE)
PATIENCE_SECONDS = 20
PATIENCE_SECONDS_A_FUNCTION = 0.2


@dataclass(frozen=True)
class Outcome:
    ok: bool
    # What the tool printed, which for opt is the costs.
    messages: str
    asm: str


class Tools:
    def __init__(self, session: Session, folder: Path, bin_folder: Path | None) -> None:
        """The session can write to `folder`. Without `bin_folder`, the tools come from PATH."""
        self._session = session
        self._folder = folder
        self._bin = bin_folder or Path()
        self._numbers = itertools.count()
        # Runs that failed for want of time, memory, disk or processes, and so may not fail again.
        self.mishaps = 0

    def version(self) -> str:
        for tool in TOOLS:
            finished = self._session.run(Command([self._bin / tool, "--version"]), quiet=True)
            if not finished.ok:
                advice = (
                    "Set bin under [costmodel] in .benchbot.toml to the folder that the build puts it in."
                )
                message = f"{tool} cannot be run on {self._session.name}. {advice}"
                raise JobError("explain", message, self._session.quote(finished.output))
        found = re.search(r"LLVM version (\S{1,40})", finished.output)
        return f"LLVM {found[1]}" if found else "LLVM"

    def run(self, tool: str, flags: Sequence[str], ir: str, functions: int) -> Outcome:
        source = self._folder / f"{next(self._numbers)}.ll"
        asm = source.with_suffix(".s")
        with source.open("x") as file:
            file.write(ir)
        source.chmod(0o644)
        patience = f"{PATIENCE_SECONDS + PATIENCE_SECONDS_A_FUNCTION * functions:.0f}"
        output = ["-o", str(asm)] if tool == "llc" else ["-disable-output"]
        argv = ["/bin/sh", "-c", SCRIPT, "sh", patience, str(self._bin / tool), *flags, str(source), *output]
        printed = self._session.run(Command(argv, ENV), quiet=True).output
        messages, _, status = printed.rstrip().rpartition("\n")
        if status in MISHAP_STATUSES or not status.isdigit() or MISHAP.search(messages):
            self.mishaps += 1
        outcome = Outcome(status == "0", messages, read_text_inside(self._folder, asm))
        source.unlink(missing_ok=True)
        asm.unlink(missing_ok=True)
        return outcome
