"""What to build for each arm of a job."""

import re
from collections.abc import Sequence

from workers.build.compiler_wrappers import find_compiler
from workers.build.git.mirror import Mirror
from workers.build.project import Overlay, Recipe
from workers.build.python_env import RUNTIME, find_interpreter
from workers.build.workspace import Workspace
from workers.model.config import RepoConfig, Suite
from workers.model.errors import JobError
from workers.model.spec import ArmSpec, JobSpec

PYTHON_TOOL = re.compile(r"\b(python3?|pytest|pyperf|asv|pip3?)\b")


def plan_recipes(
    workspace: Workspace,
    mirror: Mirror,
    spec: JobSpec,
    config: RepoConfig,
    suite: Suite | None,
    shas: Sequence[str | None],
) -> list[Recipe]:
    language = spec.snippet.language if spec.snippet else None
    if workspace.site.emulate and language not in ("c", "cpp") and (language or suite):
        raise JobError("config", "This runner is emulated, and runs only C and C++ snippets.")
    scripts = " ".join(filter(None, [config.setup, config.build, suite.run if suite else None]))
    uses_python = language == "python" or bool(config.requirements or PYTHON_TOOL.search(scripts))
    recipes = []
    for arm, sha in zip(spec.arms, shas, strict=True):
        # For a suite, the runtime's own name says whether it is an interpreter or a compiler.
        names_python = language == "python" or bool(suite and RUNTIME.fullmatch(arm.runtime or ""))
        names_compiler = not names_python and language != "csharp"
        overlay = _overlay(mirror, suite, sha, shas[-1])
        recipe = Recipe(
            repo=spec.repo,
            # With the PR's benchmark sources laid over it, the base runs the PR's code.
            scope=f"{arm.scope} {spec.arms[-1].scope}" if overlay else arm.scope,
            sha=sha,
            overlay=overlay,
            config=config,
            python=find_interpreter(arm.runtime if names_python else None)
            if uses_python or names_python
            else None,
            compiler=_compiler(workspace, arm if names_compiler else None, config, language),
            layout=spec.options.layout,
        )
        recipes.append(recipe)
    return recipes


def _overlay(mirror: Mirror, suite: Suite | None, sha: str | None, head: str | None) -> Overlay | None:
    if not (suite and suite.paths and sha and head):
        return None
    digest = mirror.digest(head, suite.paths)
    return None if digest == mirror.digest(sha, suite.paths) else Overlay(head, suite.paths, digest)


def _compiler(
    workspace: Workspace, arm: ArmSpec | None, config: RepoConfig, language: str | None
) -> str | None:
    if language == "rust" and arm and arm.runtime:
        raise JobError("config", "--runtimes compares .NET runtimes, Pythons or C compilers, but not Rust's.")
    configured = {"c": config.snippets.c.compiler, "cpp": config.snippets.cpp.compiler}.get(language or "")
    name = (arm and arm.runtime) or configured
    if workspace.site.emulate:
        name = f"{workspace.site.emulate}-linux-gnu-{name or 'gcc'}"
    return find_compiler(workspace.toolchains, name) if name else None
