"""What a job is asked to do: all that the engine needs, whether it came from a comment or the CLI."""

from typing import Literal

from pydantic import Field

from workers.model.base import Value

Language = Literal["python", "c", "cpp", "rust", "csharp"]

SNIPPET_FILES: dict[Language, str] = {
    "python": "snippet.py",
    "c": "snippet.c",
    "cpp": "snippet.cpp",
    "rust": "snippet.rs",
    "csharp": "snippet.cs",
}


class Snippet(Value):
    language: Language
    code: str


class Commit(Value):
    """A pinned commit, or the way to reach one from pinned commits with git alone."""

    sha: str
    # Refs that held the pinned commits, for forges that will not serve a bare SHA.
    refs: tuple[str, ...] = ()
    merge_base_with: str | None = None
    # First parents to step back, after any merge base.
    back: int = 0


class ArmSpec(Value):
    """One column of the report. The first arm of a job is the baseline."""

    name: str
    # None runs the snippet on the installed toolchain, with no checkout.
    commit: Commit | None = None
    runtime: str | None = None
    env: dict[str, str] = Field(default_factory=dict)
    # Builds are shared only within a scope: "base" for merged code, "pr-12" for one PR's.
    scope: str = "base"


class Options(Value):
    suite: str | None = None
    filters: tuple[str, ...] = ()
    controls: tuple[str, ...] = ()
    # (axis, value): that value of the axis is the baseline of its other values.
    ratio: tuple[str, str] | None = None
    threshold_percent: float = 1.0
    budget_seconds: float = 30.0
    attempts: int = 1
    layout: bool = True
    # Relative difference below which two floats count as the same output.
    tolerance: float = 0.0
    perf: bool = False
    perf_events: tuple[str, ...] = ()
    asm: bool = False
    costmodel: bool = False
    keep: bool = False
    # BenchmarkDotNet arguments that were accepted but steer nothing here.
    without_effect: tuple[str, ...] = ()


class JobSpec(Value):
    # "owner/name", or a folder for a local run. Caches are kept per repository.
    repo: str
    clone_url: str
    arms: tuple[ArmSpec, ...]
    snippet: Snippet | None = None
    options: Options = Options()
    # The text of .benchbot.toml at the tip of the base branch.
    config: str = ""
