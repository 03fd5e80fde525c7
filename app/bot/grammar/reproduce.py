"""The `benchbot compare` line that repeats a job."""

import shlex
from collections.abc import Sequence

from app.bot.grammar.options import OPTIONS
from workers.model.config import CONFIG_FILE
from workers.model.spec import SNIPPET_FILES, ArmSpec, Commit, JobSpec, Options

REPRODUCE_FILE = "reproduce.sh"


def reproduce_command(spec: JobSpec) -> str:
    """To be run in a clone that has the commits, with the zip's snippet and config at hand."""
    snippet = [SNIPPET_FILES[spec.snippet.language]] if spec.snippet else []
    runtimes = list(dict.fromkeys(arm.runtime for arm in spec.arms if arm.runtime))
    words = [*snippet, *_commits(spec.arms), *_flag("--runtimes", runtimes), *_variables(spec.arms)]
    config = ["--config", CONFIG_FILE.removeprefix(".")] if spec.config else []
    return shlex.join(["benchbot", "compare", *words, *config, *_options(spec.options)])


def _commits(arms: Sequence[ArmSpec]) -> list[str]:
    columns = [arm for arm in arms if arm.runtime == arms[0].runtime]
    commits = [arm.commit for arm in columns if arm.commit]
    if not commits:
        return ["--no-repo"]
    if all(commit == commits[0] for commit in commits) and any(arm.env != arms[0].env for arm in columns):
        commits = commits[:1]
    base, *heads = map(_revision, commits)
    if not heads:
        return ["-commits", base]
    return ["--base", base, *(word for head in heads for word in ("--head", head))]


def _revision(commit: Commit) -> str:
    start = f"{commit.sha}...{commit.merge_base_with}" if commit.merge_base_with else commit.sha
    if commit.back and commit.merge_base_with:
        start = f"({start})"
    return f"{start}~{commit.back}" if commit.back else start


def _variables(arms: Sequence[ArmSpec]) -> list[str]:
    settings = [[f"{name}={value}" for name, value in arm.env.items()] for arm in arms]
    shared = [
        setting for side in settings[:1] for setting in side if all(setting in each for each in settings)
    ]
    sides = [[setting for setting in side if setting not in shared] for side in settings]
    versus = [word for side in sides for word in ("vs", *side)][1:] if any(sides) else []
    return [*_flag("--envvars", shared), *_flag("--envvars", versus)]


def _options(options: Options) -> list[str]:
    words = []
    changed = options.model_dump(exclude_defaults=True)
    for option in OPTIONS:
        value = changed.get(option.field)
        if value is None:
            continue
        if option.takes == "nothing":
            words.append(option.flag)
        elif option.field == "layout":
            words += [option.flag, "off"]
        elif option.field == "ratio":
            words += _flag(option.flag, ["=".join(value)])
        else:
            words += _flag(option.flag, value if option.takes == "many" else [str(value).removesuffix(".0")])
    return words


def _flag(flag: str, values: Sequence[str]) -> list[str]:
    if any(value.startswith("-") for value in values):
        return [f"{flag}={value}" for value in values]
    return [flag, *values] if values else []
