"""Varied layouts for the programs that a project's own build links."""

import os
from collections.abc import Sequence
from pathlib import Path

from workers.build import layout
from workers.build.binaries import code_digest, differing, linked_files
from workers.build.compiler_wrappers import recorded_links
from workers.build.parallel import in_parallel
from workers.build.project import WritableSide
from workers.build.session import Command
from workers.build.untrusted_files import read_text_inside
from workers.build.workspace import Workspace
from workers.model.errors import JobError


class ProjectLayouts:
    """Create it after a first run of the suite, which may itself build.

    `shared` is a folder that every side's session can write to.
    """

    def __init__(
        self, workspace: Workspace, sides: Sequence[WritableSide], relink: str | None, run: str, shared: Path
    ) -> None:
        binaries = [linked_files(side.tree) for side in sides]
        changed = _used_by(run, differing(binaries), {path for arm in binaries for path in arm})
        self._relinkers = [
            _Relinker(side, [path for path in changed if path in own], relink, shared / f"layout-{number}")
            for number, (side, own) in enumerate(zip(sides, binaries, strict=True))
        ]
        # With identical machine code there is no layout difference to mistake for a change.
        self.varied = bool(changed) and all(in_parallel(_Relinker.prepare, self._relinkers))
        self.fixed = bool(changed) and not self.varied
        workspace.raise_if_stopped()

    def apply(self, seed: int) -> None:
        if self.varied and not all(in_parallel(lambda relinker: relinker.shuffle(seed), self._relinkers)):
            raise JobError("build", "Linking again with a new layout failed. Add -layout off to do without.")


class _Relinker:
    def __init__(self, side: WritableSide, paths: Sequence[str], relink: str | None, stem: Path) -> None:
        self._side = side
        self._paths = paths
        self._relink = relink
        self._script = stem.with_suffix(".ld")
        self._sections = layout.Sections((), movable=False)
        outputs = {side.session.cwd / path for path in paths}
        latest = {Path(os.path.normpath(link.output)): link for link in recorded_links(side.root)}
        self._links = [link for output, link in latest.items() if output in outputs]

    def prepare(self) -> bool:
        """Whether new layouts really move the code of every changed file."""
        if not self._paths:
            return True
        if not self._relink and len(self._links) < len(self._paths):
            return False
        maps = self._script.with_suffix("")
        if not self._side.session.run(Command(["mkdir", maps]), quiet=True).ok:
            return False
        if not self._link(layout.map_flags(str(maps)), 0):
            return False
        found = [layout.read_map(read_text_inside(maps.parent, file)) for file in maps.glob("*.map")]
        names = tuple(sorted({name for sections in found for name in sections.names}))
        self._sections = layout.Sections(names, all(sections.movable for sections in found))
        before = self._digests()
        moved = self._sections.movable and self.shuffle(1) and self._digests()
        return bool(moved and all(old != new for old, new in zip(before, moved, strict=True)))

    def shuffle(self, seed: int) -> bool:
        # The sandbox can write here too, so whatever has the name is removed, never written through.
        self._script.unlink(missing_ok=True)
        with self._script.open("x") as file:
            file.write(layout.script(self._sections, seed))
        return self._link(layout.script_flags(str(self._script)), seed)

    def _link(self, flags: Sequence[str], seed: int) -> bool:
        env = {"BENCHBOT_LINKS": "", "BENCHBOT_LAYOUT_SEED": str(seed)}
        commands = [Command([*link.argv, *flags], env, link.cwd) for link in self._links]
        if self._relink:
            commands = [Command.shell(self._relink, {**env, "LDFLAGS": " ".join(flags)})]
        return all(self._side.session.run(command, quiet=True).ok for command in commands)

    def _digests(self) -> list[str | None]:
        return [code_digest(self._side.tree, path) for path in self._paths]


def _used_by(run: str, changed: Sequence[str], linked: set[str]) -> list[str]:
    """Where the command names its programs, the tree's other programs do not matter. Libraries always may."""
    words = {os.path.normpath(word.strip("'\"")) for word in run.split()}
    if not words & linked:
        return list(changed)
    return [path for path in changed if path in words or ".so" in Path(path).name]
