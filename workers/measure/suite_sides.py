"""The arms of a suite, ready to run its command again and again in new layouts."""

from collections.abc import Sequence

from workers.build.parallel import in_parallel
from workers.build.project import Side, writable_copy
from workers.build.relink import ProjectLayouts
from workers.build.session import Command, Finished
from workers.build.workspace import Workspace
from workers.measure.schedule import new_seed
from workers.model.config import RepoConfig


class SuiteSides:
    def __init__(self, workspace: Workspace, sides: Sequence[Side], config: RepoConfig, name: str) -> None:
        self.name = name
        self.suite = config.suites[name]
        # Every arm's sandbox can write here.
        self.shared = workspace.folder("suite")
        self.copies = in_parallel(
            lambda side: writable_copy(workspace, side, [self.shared], self.suite.gpu), sides
        )
        self.layouts: ProjectLayouts | None = None
        self._workspace = workspace
        self._relink = config.relink
        self._seed = new_seed()

    def run(self, arm: int, script: str, index: int = 0, quiet: bool = True) -> Finished:
        """Run a shell command on one arm. Arms share the seed of round `index`."""
        copy = self.copies[arm]
        env = {"PYTHONHASHSEED": str(self._seed + index), **copy.side.arm.env}
        return copy.session.check(
            Command.shell(script, env), "measure", f"The suite {self.name}", quiet=quiet
        )

    def find_layouts(self) -> None:
        """Call after a first run on every arm, since the command itself may build."""
        if self.copies[0].side.recipe.layout and len(self.copies) > 1:
            self.layouts = ProjectLayouts(
                self._workspace, self.copies, self._relink, self.suite.run, self.shared
            )

    def start_round(self, index: int) -> None:
        if self.layouts:
            self.layouts.apply(self._seed + index)
