"""One arm's checkout, set up and built in the sandbox, or taken from the cache."""

import json
import os
from collections.abc import Iterable, Mapping
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from workers.build import compiler_wrappers
from workers.build.cache import Revision, copy_tree
from workers.build.git.mirror import Mirror
from workers.build.incremental import build_will_notice
from workers.build.python_env import Interpreter, environment_with
from workers.build.python_project import has_compiled_sources, installed_requirements, read_project
from workers.build.sandbox import Access, hand_over
from workers.build.session import Command, Session
from workers.build.workspace import Workspace
from workers.model.config import RepoConfig
from workers.model.errors import JobError
from workers.model.spec import ArmSpec

# What a build may write, inside its cache entry: the checkout, a home folder, the installed
# Python project, and the record of link commands.
WRITABLE = ("tree", "home", "site", compiler_wrappers.LINKS)
REQUIREMENTS_FILE = "requirements.json"
PIP_INSTALL = ("python", "-m", "pip", "install", "--no-index", "--no-deps", "--no-build-isolation")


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


def build_side(workspace: Workspace, mirror: Mirror, arm: ArmSpec, recipe: Recipe) -> Side:
    builder = partial(_Builder, workspace, mirror, arm, recipe)
    revision = Revision(recipe.sha or "", lambda root, earlier: builder(root).update(earlier))
    root = workspace.cached(recipe.key, lambda root: builder(root).build(), revision)
    requirements = json.loads((root / REQUIREMENTS_FILE).read_text())
    return builder(root).side(requirements)


def writable_copy(
    workspace: Workspace, side: Side, write: Iterable[Path] = (), gpu: bool = False
) -> WritableSide:
    root = workspace.folder("copy")
    copy_tree(side.root, root)
    seen = side.root if workspace.site.sandbox else root
    access = Access(read=side.read, write=tuple(write), replace={side.root: root}, gpu=gpu)
    env = {**side.env, "HOME": str(seen / "home"), **compiler_wrappers.recording(seen)}
    return WritableSide(side, root, workspace.session(side.arm.name, access, seen / "tree", env))


@dataclass(frozen=True)
class _Builder:
    workspace: Workspace
    mirror: Mirror
    arm: ArmSpec
    recipe: Recipe
    root: Path

    def build(self) -> None:
        recipe, tree = self.recipe, self.root / "tree"
        for name in WRITABLE:
            (self.root / name).mkdir()
        compiler_wrappers.install(self.root, self.workspace.toolchains, recipe.compiler, recipe.layout)
        if recipe.sha:
            self.mirror.checkout(recipe.sha, tree)
        if recipe.overlay:
            self.mirror.overlay(recipe.overlay.sha, recipe.overlay.paths, tree)
        for name in WRITABLE:
            hand_over(self.root / name)
        self._record(self._run_steps() if recipe.sha else [])

    def update(self, earlier: str) -> bool:
        """Lay the edits since an earlier commit over its build, and run the steps again."""
        sha, tree = self.recipe.sha, self.root / "tree"
        edited = self.mirror.edited_files(earlier, sha) if sha else None
        if sha is None or edited is None:
            return False
        noticed = build_will_notice(tree, edited, partial(self.mirror.is_included, sha))
        config = self.recipe.config
        if not noticed and (
            config.setup or config.build or (self.recipe.python and has_compiled_sources(tree))
        ):
            return False
        edits = self.workspace.folder("edits") / "tree"
        self.mirror.checkout_edits(sha, edited, edits)
        self.workspace.log.write(f"Updating the build of {earlier[:10]}.", self.arm.name)
        # The tree has been in untrusted hands, so only a sandbox writes to it.
        access = Access((edits,), tuple(self.root / name for name in WRITABLE))
        script = 'find ../site -mindepth 1 -delete && cp -rT --remove-destination "$0" .'
        try:
            with closing(self.workspace.session(self.arm.name, access, tree, {})) as session:
                session.check(Command(["sh", "-c", script, edits]), "build", "Copying the edits", quiet=True)
            self._record(self._run_steps())
        except JobError as error:
            self.workspace.raise_if_stopped()
            # Some builds cannot run twice in one folder.
            self.workspace.log.write(f"{error.message} Building afresh.", self.arm.name)
            return False
        return True

    def _record(self, requirements: Iterable[str]) -> None:
        (self.root / REQUIREMENTS_FILE).write_text(
            json.dumps([*requirements, *self.recipe.config.requirements])
        )

    def side(self, requirements: Iterable[str]) -> Side:
        read = [self.root, *([self.mirror.folder] if self.recipe.sha else [])]
        path = [str(self.root / compiler_wrappers.FOLDER), *self.workspace.toolchains.path]
        # The mirror belongs to the runner, and git distrusts what another user owns.
        env = {"GIT_CONFIG_COUNT": "1", "GIT_CONFIG_KEY_0": "safe.directory", "GIT_CONFIG_VALUE_0": "*"}
        if python := self.recipe.python:
            environment = environment_with(self.workspace, python, requirements)
            read += [environment, python.folder]
            path = [str(self.root / "site/bin"), str(environment / "bin"), *path]
            env["PYTHONPATH"] = os.pathsep.join(map(str, self._import_folders()))
        return Side(self.arm, self.recipe, self.root, tuple(read), {**env, "PATH": os.pathsep.join(path)})

    def _import_folders(self) -> list[Path]:
        tree = self.root / "tree"
        configured = [tree / folder for folder in self.recipe.config.snippets.python.paths]
        folders = [*configured, self.root / "site", tree / "src", tree]
        return [folder for folder in folders if folder.is_dir()]

    def _run_steps(self) -> list[str]:
        """Returns the Python packages that the built project needs."""
        config, tree = self.recipe.config, self.root / "tree"
        project = read_project(tree) if self.recipe.python else None
        tools = [*project.requirements, *config.requirements, "pip"] if project else []
        if project and project.installable:
            tools += project.build_requirements
        if config.setup:
            if config.network and not self.workspace.site.allow_network:
                message = "The setup step asks for the network, but this runner lacks --allow-network."
                raise JobError("setup", message)
            with closing(self._session(tools, config.network)) as session:
                session.check(Command.shell(config.setup), "setup", "The setup step")
        if config.build:
            with closing(self._session(tools)) as session:
                session.check(Command.shell(config.build), "build", "The build")
        elif project and project.installable and self._install(project.build_requirements):
            return installed_requirements(self.root / "site")
        return list(project.requirements) if project else []

    def _install(self, build_requirements: Iterable[str]) -> bool:
        """Build the Python project, for its generated files, extensions and metadata."""
        try:
            with closing(self._session([*build_requirements, "pip"])) as session:
                command = Command([*PIP_INSTALL, "--target", self.root / "site", "."], {"PYTHONPATH": ""})
                session.check(command, "build", "Building the Python project")
        except JobError as error:
            self.workspace.raise_if_stopped()
            # Importing from the checkout instead could silently time a pure-Python fallback.
            if has_compiled_sources(self.root / "tree"):
                raise
            self.workspace.log.write(f"{error.message} Importing from the checkout instead.", self.arm.name)
            return False
        return True

    def _session(self, requirements: Iterable[str], network: bool = False) -> Session:
        side = self.side(requirements)
        access = Access(side.read, tuple(self.root / name for name in WRITABLE), network=network)
        env = {
            **side.env,
            **compiler_wrappers.recording(self.root),
            "HOME": str(self.root / "home"),
            # The environment is shared and read-only, so a step's own `pip install` lands beside the project.
            "PIP_TARGET": str(self.root / "site"),
        }
        return self.workspace.session(self.arm.name, access, side.tree, env)
