"""What an arm is built from, and what later steps may do with the result."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path

from workers.build import compiler_wrappers
from workers.build.cache import copy_tree
from workers.build.python_env import Interpreter
from workers.build.sandbox import Access
from workers.build.session import Session
from workers.build.workspace import Workspace
from workers.model.config import RepoConfig
from workers.model.errors import JobError
from workers.model.spec import ArmSpec

# The last thing that a build writes.
REQUIREMENTS_FILE = "requirements.json"


@dataclass(frozen=True)
class Overlay:
    sha: str
    paths: tuple[str, ...]
    # Of those paths alone, so that a push which leaves them alone does not rebuild the base.
    digest: str


@dataclass(frozen=True)
class Recipe:
    """All that decides what a build makes, and who may share it."""

    repo: str
    scope: str
    sha: str | None
    overlay: Overlay | None
    config: RepoConfig
    python: Interpreter | None
    # Stands in for cc and c++, for --runtimes and for emulation.
    compiler: str | None
    layout: bool

    @property
    def follows_pushes(self) -> bool:
        """A PR's build is kept up to date. The base's are kept by commit, since PRs come back to them."""
        return self.sha is not None and self.scope != "base" and self.overlay is None

    @property
    def key(self) -> object:
        config = self.config
        source = [self.repo, self.scope, None if self.follows_pushes else self.sha]
        overlay = self.overlay and [self.overlay.paths, self.overlay.digest]
        steps = [config.setup, config.network, config.build, config.requirements]
        return [source, overlay, steps, config.snippets.python.paths, self.python, self.compiler, self.layout]


@dataclass(frozen=True)
class Side:
    """A built arm. Its folder is shared with later jobs, so nothing writes to it."""

    arm: ArmSpec
    recipe: Recipe
    root: Path
    # What its commands need to see, and the variables that they need.
    read: tuple[Path, ...]
    env: Mapping[str, str]

    @property
    def tree(self) -> Path:
        return self.root / "tree"

    @property
    def revision(self) -> str:
        """Changes whenever the folder is built again, since even one commit need not give the same files."""
        return f"{self.recipe.sha} {(self.root / REQUIREMENTS_FILE).stat().st_mtime_ns}"

    def files(self, patterns: Iterable[str], key: str) -> list[Path]:
        """What the globs under a key of the config match. Without a checkout, that is nothing."""
        files: dict[Path, None] = {}
        for pattern in patterns if self.recipe.sha else ():
            parts = Path(pattern).parts
            if any("**" in part and part != "**" for part in parts):
                raise JobError(
                    "config", f"In .benchbot.toml, {pattern} must have ** alone, as in src/**/*.c."
                )
            leaves = Path(pattern).is_absolute() or ".." in parts or not parts
            matched = [] if leaves else [path for path in self.tree.glob(pattern) if not path.is_dir()]
            if not matched:
                where = f"under {key} matches no file on {self.arm.name}"
                raise JobError("build", f"In .benchbot.toml, {pattern} {where}.")
            files |= dict.fromkeys(sorted(matched))
        return list(files)

    def session(
        self, workspace: Workspace, *, read: Iterable[Path] = (), write: Iterable[Path] = ()
    ) -> Session:
        access = Access(read=(*self.read, *read), write=tuple(write))
        return workspace.session(self.arm.name, access, self.tree, self.env)


@dataclass(frozen=True)
class WritableSide:
    """A job's own copy of a side, for suites, which write where they run."""

    side: Side
    # The copy as the runner sees it. A sandbox sees it in the original's place, where its paths point.
    root: Path
    session: Session

    @property
    def tree(self) -> Path:
        return self.root / "tree"


def writable_copy(
    workspace: Workspace, side: Side, write: Iterable[Path] = (), read: Iterable[Path] = (), gpu: bool = False
) -> WritableSide:
    root = workspace.folder("copy")
    copy_tree(side.root, root)
    seen = side.root if workspace.site.sandbox else root
    access = Access(read=(*side.read, *read), write=tuple(write), replace={side.root: root}, gpu=gpu)
    env = {**side.env, "HOME": str(seen / "home"), **compiler_wrappers.recording(seen)}
    return WritableSide(side, root, workspace.session(side.arm.name, access, seen / "tree", env))
