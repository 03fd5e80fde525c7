"""Checks an arm out and builds it in the sandbox, or takes it from the cache."""

import json
import os
from collections.abc import Iterable
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from workers.build import compiler_wrappers
from workers.build.binaries import linked_files
from workers.build.cache import Revision
from workers.build.git.mirror import Mirror
from workers.build.incremental import BUILD_SCRIPTS, build_noticed, build_will_notice
from workers.build.project import REQUIREMENTS_FILE, Recipe, Side
from workers.build.python_env import environment_with
from workers.build.python_project import has_compiled_sources, installed_requirements, read_project
from workers.build.sandbox import Access, hand_over
from workers.build.session import Command, Session
from workers.build.workspace import Workspace
from workers.model.errors import JobError
from workers.model.spec import ArmSpec

# What a build may write, inside its cache entry: the checkout, a home folder, the installed
# Python project, and the record of link commands.
WRITABLE = ("tree", "home", "site", compiler_wrappers.LINKS)
PIP_INSTALL = ("python", "-m", "pip", "install", "--no-index", "--no-deps", "--no-build-isolation")
# pip points scripts at the environment that built them, which is not the one that runs them.
PORTABLE_SCRIPTS = "sed -i '1s|^#!.*/bin/python.*|#!/usr/bin/env python|' ../site/bin/*"


def build_side(workspace: Workspace, mirror: Mirror, arm: ArmSpec, recipe: Recipe) -> Side:
    builder = partial(_Builder, workspace, mirror, arm, recipe)
    revision = Revision(recipe.sha or "", lambda root, earlier: builder(root).update(earlier))
    root = workspace.cached(recipe.key, lambda root: builder(root).build(), revision)
    requirements = json.loads((root / REQUIREMENTS_FILE).read_text())
    return builder(root).side(requirements)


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
        has_steps = bool(self.recipe.config.setup or self.recipe.config.build)
        if has_steps and not build_will_notice(tree, edited, partial(self.mirror.is_included, sha)):
            return False
        # With no steps of its own, a tree is only sources, unless pip compiles some of them.
        only_python = all(path.endswith(".py") and Path(path).name not in BUILD_SCRIPTS for path in edited)
        if not has_steps and not only_python and self.recipe.python and has_compiled_sources(tree):
            return False
        edits = self.workspace.folder("edits") / "tree"
        self.workspace.log.write(f"Updating the build of {earlier[:10]}.", self.arm.name)
        # The tree has been in untrusted hands, so only a sandbox writes to it.
        access = Access((edits.parent,), tuple(self.root / name for name in WRITABLE))
        script = 'find ../site -mindepth 1 -delete && cp -rT --remove-destination "$0" .'
        try:
            with closing(self.workspace.session(self.arm.name, access, tree, {})) as session:
                self.mirror.checkout_edits(sha, edited, edits)
                session.check(Command(["sh", "-c", script, edits]), "build", "Copying the edits", quiet=True)
            self._record(self._run_steps())
        except JobError as error:
            self.workspace.raise_if_stopped()
            # Some builds cannot run twice in one folder.
            self.workspace.log.write(f"{error.message} Building afresh.", self.arm.name)
            return False
        return not has_steps or build_noticed(tree, edited, edits.stat().st_mtime_ns)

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
        if project is None:
            return []
        # A build step that left extension modules in the tree has built the project in place.
        in_place = config.build and any(
            ".cpython-" in path or ".abi3." in path for path in linked_files(tree)
        )
        installed = project.installable and not in_place and self._install(project.build_requirements)
        if (self.root / "site/bin").exists():
            with closing(self._session([])) as session:
                session.run(Command(["sh", "-c", PORTABLE_SCRIPTS]), quiet=True)
        return installed_requirements(self.root / "site") if installed else list(project.requirements)

    def _install(self, build_requirements: Iterable[str]) -> bool:
        """Build the Python project, for its generated files, extensions and metadata."""
        try:
            with closing(self._session([*build_requirements, "pip"])) as session:
                command = Command(
                    [*PIP_INSTALL, "--upgrade", "--target", self.root / "site", "."], {"PYTHONPATH": ""}
                )
                session.check(command, "build", "Building the Python project")
        except JobError as error:
            self.workspace.raise_if_stopped()
            # Importing from the checkout instead could silently time a pure-Python fallback.
            if not self.recipe.config.build and has_compiled_sources(self.root / "tree"):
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
