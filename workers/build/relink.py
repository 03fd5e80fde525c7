"""Varied layouts for the programs that a project's own build links."""

import os
import time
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

SEED_VARIABLE = "BENCHBOT_LAYOUT_SEED"


class ProjectLayouts:
    """Create it after a first run of the suite, which may itself build.

    `shared` is a folder that every side's session can write to. The programs start in the layout of `seed`.
    """

    def __init__(
        self,
        workspace: Workspace,
        sides: Sequence[WritableSide],
        relink: str | None,
        run: str,
        shared: Path,
        seed: int,
    ) -> None:
        binaries = [_binaries(side) for side in sides]
        changed = _used_by(run, differing(binaries), {path for arm in binaries for path in arm})
        relinkers = [
            _Relinker(side, [path for path in changed if path in own], relink, shared / f"layout-{number}")
            for number, (side, own) in enumerate(zip(sides, binaries, strict=True))
        ]
        self.found_code = all(binaries)
        # With identical machine code there is no layout difference to mistake for a change.
        self.varied = bool(changed) and all(in_parallel(_Relinker.prepare, relinkers))
        sections = layout.merged([relinker.sections for relinker in relinkers])
        for relinker in relinkers:
            relinker.sections = sections
        began = time.monotonic()
        self.varied = self.varied and all(in_parallel(lambda each: each.moves(seed), relinkers))
        self.seconds_a_layout = time.monotonic() - began
        self.fixed = (bool(changed) and not self.varied) or any(map(_links_out_of_sight, sides))
        self._relinkers = relinkers if self.varied else []
        self._seed = seed
        if not self.varied:
            in_parallel(_Relinker.restore, relinkers)
        workspace.raise_if_stopped()

    def apply(self, seed: int) -> None:
        if any(relinker.overwritten() for relinker in self._relinkers):
            # The suite's own command links again, so it never runs what was shuffled.
            self._relinkers, self.varied, self.fixed = [], False, True
        if seed != self._seed and not all(in_parallel(lambda each: each.shuffle(seed), self._relinkers)):
            raise JobError("build", "Linking again with a new layout failed. Add -layout off to do without.")
        self._seed = seed


class _Relinker:
    def __init__(self, side: WritableSide, paths: Sequence[str], relink: str | None, stem: Path) -> None:
        self._side = side
        self._paths = paths
        self._relink = relink
        self._script = stem.with_suffix(".ld")
        self._originals: Path | None = None
        self.sections = layout.Sections((), movable=False)
        self._stamps: list[int | None] = []
        outputs = {Path(os.path.normpath(side.session.cwd / path)) for path in paths}
        latest = {Path(os.path.normpath(link.output)): link for link in recorded_links(side.root)}
        self._links = [link for output, link in latest.items() if output in outputs]

    def prepare(self) -> bool:
        """Whether every changed file can be linked again, and consists of parts that can be moved."""
        if not self._paths:
            return True
        if not self._relink and len(self._links) < len(self._paths):
            return False
        maps, originals = self._script.with_suffix(""), self._script.with_suffix(".tar")
        if not (self._run("mkdir", maps) and self._run("tar", "-cPf", originals, "--", *self._paths)):
            return False
        self._originals = originals
        if not self._link(layout.map_flags(str(maps)), 0):
            return False
        found = [layout.read_map(read_text_inside(maps.parent, file)) for file in maps.glob("*.map")]
        self.sections = layout.merged(found)
        # A command that takes the seed shuffles in a way of its own.
        return bool(found and self.sections.movable) or SEED_VARIABLE in (self._relink or "")

    def moves(self, seed: int) -> bool:
        """Whether a new layout really moves the code of every changed file."""
        before = self._digests()
        return self.shuffle(seed) and all(
            new and old != new for old, new in zip(before, self._digests(), strict=True)
        )

    def restore(self) -> None:
        """Put back what the build made. A link that fails removes its output."""
        if self._originals:
            self._run("tar", "-xPf", self._originals)

    def shuffle(self, seed: int) -> bool:
        if not self._paths:
            return True
        # The sandbox can write here too, so whatever has the name is removed, never written through.
        self._script.unlink(missing_ok=True)
        with self._script.open("x") as file:
            file.write(layout.script(self.sections, seed))
        linked = self._link(layout.script_flags(str(self._script)), seed)
        self._stamps = self._modified()
        return linked

    def overwritten(self) -> bool:
        return self._stamps != self._modified()

    def _link(self, flags: Sequence[str], seed: int) -> bool:
        env = {"BENCHBOT_LINKS": "", SEED_VARIABLE: str(seed)}
        commands = [Command([*link.argv, *flags], env, link.cwd) for link in self._links]
        if self._relink:
            commands = [Command.shell(self._relink, {**env, "LDFLAGS": " ".join(flags)})]
        return all(self._side.session.run(command, quiet=True).ok for command in commands)

    def _run(self, *argv: str | Path) -> bool:
        return self._side.session.run(Command(argv), quiet=True).ok

    def _digests(self) -> list[str | None]:
        return [code_digest(self._side.root, Path("tree", path)) for path in self._paths]

    def _modified(self) -> list[int | None]:
        files = (self._side.tree / path for path in self._paths)
        return [file.lstat().st_mtime_ns if file.exists() else None for file in files]


def _binaries(side: WritableSide) -> dict[str, str]:
    """By path from the tree. Python imports the installed copy of an extension, which lies beside it."""
    installed = linked_files(side.root / "site")
    return linked_files(side.tree) | {f"../site/{path}": digest for path, digest in installed.items()}


def _links_out_of_sight(side: WritableSide) -> bool:
    """Whether the suite's command linked a program somewhere other than in the tree."""
    built = set(recorded_links(side.side.root))
    outputs = (Path(os.path.normpath(link.output)) for link in recorded_links(side.root) if link not in built)
    return any(not path.is_relative_to(side.session.cwd) and path != Path(os.devnull) for path in outputs)


def _used_by(run: str, changed: Sequence[str], linked: set[str]) -> list[str]:
    """Where the command names its programs, the tree's other programs do not matter. Libraries always may."""
    words = {os.path.normpath(word.strip("'\"")) for word in run.split()}
    if not words & linked:
        return list(changed)
    return [path for path in changed if path in words or ".so" in Path(path).name]
