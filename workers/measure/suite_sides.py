"""The arms of a suite, ready to run its command again and again in new layouts."""

import re
from collections.abc import Mapping, Sequence
from functools import cached_property, partial

from workers.build.parallel import in_parallel
from workers.build.project import Side, WritableSide, writable_copy
from workers.build.relink import ProjectLayouts
from workers.build.session import Command, Finished
from workers.build.workspace import Workspace
from workers.measure.schedule import new_seed
from workers.model.config import RepoConfig
from workers.model.errors import JobError

# These link a program of their own each time, and leave none in the tree.
GO_COMMAND = re.compile(r"\bgo\s+(test|run)\b")
GO_OWN_FLAGS = re.compile(r"-ldflags|GOFLAGS")


class SuiteSides:
    def __init__(self, workspace: Workspace, sides: Sequence[Side], config: RepoConfig, name: str) -> None:
        self.name = name
        self.suite = config.suites[name]
        # Every arm's sandbox can write to `shared`, and only read `inputs`.
        self.shared = workspace.folder("suite")
        self.inputs = workspace.folder("inputs")
        self._copy = partial(
            writable_copy, workspace, read=[self.inputs], write=[self.shared], gpu=self.suite.gpu
        )
        self.copies = in_parallel(self._copy, sides)
        self.layouts: ProjectLayouts | None = None
        self._workspace = workspace
        self._relink = config.relink
        self._seed = new_seed()
        self._shuffles_go = False

    @cached_property
    def control_copy(self) -> WritableSide:
        """For a second process of the first arm that must not meet the first one's files or ports."""
        return self._copy(self.copies[0].side)

    def seed_of(self, index: int) -> int:
        """Arms share the seed of a round."""
        return self._seed + index

    def command(self, copy: WritableSide, script: str, index: int, env: Mapping[str, str]) -> Command:
        seed = self.seed_of(index)
        go = {"GOFLAGS": f"-vet=off -ldflags=-randlayout={seed}"} if self._shuffles_go else {}
        return Command.shell(script, {"PYTHONHASHSEED": str(seed), **go, **env, **copy.side.arm.env})

    def attempt(
        self, arm: int, script: str, index: int = 0, quiet: bool = True, env: Mapping[str, str] | None = None
    ) -> Finished:
        """Run a shell command on one arm."""
        copy = self.copies[arm]
        return copy.session.run(self.command(copy, script, index, env or {}), quiet=quiet)

    def run(self, arm: int, script: str, index: int = 0, quiet: bool = True) -> Finished:
        """Like `attempt`, but a failure ends the job."""
        finished, session = self.attempt(arm, script, index, quiet), self.copies[arm].session
        if not finished.ok:
            message = f"The suite {self.name} {finished.exit} on {session.name}."
            raise JobError("measure", message, session.quote(finished.output))
        return finished

    def find_layouts(self, native: bool = False) -> None:
        """Call after a first run on every arm, since the command itself may build.

        `native` says that the suite measures machine code, whether or not any can be found.
        """
        if not self.copies[0].side.recipe.layout or len(self.copies) < 2:
            return
        layouts = ProjectLayouts(
            self._workspace, self.copies, self._relink, self.suite.run, self.shared, self._seed
        )
        if GO_COMMAND.search(self.suite.run):
            self._shuffles_go = self._go_can_shuffle()
            layouts.varied |= self._shuffles_go
            layouts.fixed |= not self._shuffles_go
        elif native and not layouts.found_code:
            layouts.fixed = True
        self.layouts = layouts

    @property
    def seconds_a_layout(self) -> float:
        return self.layouts.seconds_a_layout if self.layouts else 0

    def start_round(self, index: int) -> None:
        if self.layouts:
            self.layouts.apply(self.seed_of(index))

    def _go_can_shuffle(self) -> bool:
        if GO_OWN_FLAGS.search(self.suite.run) or any("GOFLAGS" in copy.side.arm.env for copy in self.copies):
            return False
        script = "go tool link -help 2>&1 | grep -q randlayout && ! go env GOFLAGS | grep -q ."
        return all(self.attempt(arm, script).ok for arm in range(len(self.copies)))
