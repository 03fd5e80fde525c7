"""One run of a suite's tool on one arm, and what it wrote."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path

from workers.build.cache import remove_tree
from workers.build.session import Finished
from workers.build.untrusted_files import read_text_inside
from workers.build.workspace import Workspace
from workers.formats.files import read_path
from workers.formats.series import FormatError, Key, Series
from workers.keep import folder_name
from workers.measure.suite.command_line import OUT, CommandLine
from workers.measure.suite_sides import SuiteSides
from workers.model.errors import JobError

RAW_FOLDER = "suite"
MAX_RAW_FILES = 2000


@dataclass(frozen=True)
class Run:
    series: dict[Key, Series]
    seconds: float
    # Why the run gave no result at all.
    failure: JobError | None = None
    # How it ended, if not well. A tool may fail one benchmark and still report the others.
    bad_exit: str | None = None
    sleeps: float = math.inf
    # Bytes, of its largest process.
    peak: float = 0

    def on_cpu(self) -> "Run":
        """With CPU time in place of wall time, which leaves out the time that others had the core."""
        series = {
            key: item.model_copy(update={"processes": (tuple(map(min, item.processes[0], item.cpu)),)})
            for key, item in self.series.items()
            if item.processes and len(item.cpu) == len(item.processes[0]) and min(item.cpu) > 0
        }
        return replace(self, series=self.series | series)


class ToolRuns:
    def __init__(self, workspace: Workspace, sides: SuiteSides, command: CommandLine) -> None:
        self._workspace = workspace
        self._sides = sides
        self._command = command

    def run(self, arm: int, flags: Sequence[str], index: int = 0, keep: bool = False) -> Run:
        """`keep` logs the tool's output and puts its files among the artifacts."""
        out = self._sides.shared / f"result{self._command.tool.suffix or ''}"
        _remove(out)
        script, env = self._command.render(flags, str(out))
        finished = self._sides.attempt(arm, script, index, quiet=not keep, env=env)
        if keep:
            self._publish(arm, out)
        ended = finished.exit
        bad_exit = None if finished.ok else str(ended)
        try:
            found = read_path(out, self._sides.suite.format, within=self._sides.shared)
            cause = "It reported no benchmarks."
        except FormatError as error:
            found, cause = [], str(error) if out.exists() else f"It wrote nothing to {OUT}."
        failure = None if found else self._failure(arm, finished, cause, out)
        series = {item.key: item for item in found}
        return Run(series, ended.wall / 1e9, failure, bad_exit, ended.sleeps, ended.peak or 0)

    def _failure(self, arm: int, finished: Finished, cause: str, out: Path) -> JobError:
        session = self._sides.copies[arm].session
        printed = "" if OUT in self._command.run else read_text_inside(out.parent, out.name)
        ending = "measured nothing" if finished.ok else str(finished.exit)
        message = f"The suite {self._sides.name} {ending} on {session.name}. {cause if finished.ok else ''}"
        return JobError("measure", message.strip(), session.quote(printed + finished.output))

    def _publish(self, arm: int, out: Path) -> None:
        name = folder_name(self._sides.copies[arm].side.arm.name)
        for file in islice(out.rglob("*"), MAX_RAW_FILES) if out.is_dir() else [out]:
            inside = file.relative_to(out.parent)
            self._workspace.publish(out.parent, inside, f"{RAW_FOLDER}/{arm + 1}-{name}/{inside}")


def _remove(path: Path) -> None:
    if path.is_dir() and not path.is_symlink():
        remove_tree(path)
    else:
        path.unlink(missing_ok=True)
