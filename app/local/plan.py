"""From the arguments of `benchbot compare` to the job that they describe."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from app.bot.arms import expand_arms
from app.bot.grammar.command import Command
from app.bot.grammar.snippets import TAGS, Block, snippet_of
from app.local.clone import Clone, arm
from workers.build.git.mirror import Mirror, mirror_folder
from workers.model.config import CONFIG_FILE, parse_config
from workers.model.errors import JobError
from workers.model.explain import needs_no_benchmark
from workers.model.spec import ArmSpec, JobSpec, Snippet

MAX_FILE_BYTES = 1 << 20


@dataclass(frozen=True)
class Request:
    command: Command
    snippet_file: Path | None
    config_file: Path | None
    # None runs the snippet alone.
    clone: Clone | None
    base: str | None
    heads: Sequence[str]
    # Files of the working tree that are not part of the change, such as earlier output.
    leave_out: Sequence[Path]


def split_snippet_file(arguments: Sequence[str]) -> tuple[Path | None, list[str]]:
    """The snippet comes first, or anywhere if its ending gives it away."""
    for position, argument in enumerate(arguments):
        file = Path(argument)
        source = file.suffix[1:].lower() in TAGS and len(argument) < 256 and file.is_file()
        if not argument.startswith("-") and (source or position == 0):
            return file, [*arguments[:position], *arguments[position + 1 :]]
    return None, list(arguments)


def plan_job(request: Request, data_dir: Path) -> JobSpec:
    command, clone = request.command, request.clone
    snippet = _read_snippet(request.snippet_file, clone) if request.snippet_file else None
    if snippet and command.options.suite:
        raise JobError("config", "There is both a snippet and -suite. Remove one of them.")
    if not clone and (not snippet or request.base or request.heads or command.commits or command.pulls):
        raise JobError(
            "config", "Outside a git repository, only a snippet can be run. Name a repository with --repo."
        )
    own_config = clone.root / CONFIG_FILE if clone and (clone.root / CONFIG_FILE).exists() else None
    config = _read(file) if (file := request.config_file or own_config) else ""
    parsed = parse_config(config)
    if not snippet and not needs_no_benchmark(command.options, parsed):
        parsed.choose_suite(command.options.suite)
    repo = str(clone.root) if clone else ""
    arms = _commit_arms(request, clone, Mirror(mirror_folder(data_dir, repo), repo)) if clone else []
    return JobSpec(
        repo=repo,
        clone_url=repo,
        arms=expand_arms(arms, command),
        snippet=snippet,
        options=command.options,
        config=config,
    )


def describe_sides(spec: JobSpec, clone: Clone | None) -> str:
    def describe(side: ArmSpec) -> str:
        if not (side.commit and clone):
            return side.name
        return f"{side.name} ({side.commit.sha[:12] if clone.find(side.commit.sha) else 'the working tree'})"

    names = list(map(describe, spec.arms))
    first, *others = [(side.commit, side.runtime, side.env) for side in spec.arms]
    if others and all(other == first for other in others):
        return f"Nothing differs between {' and '.join(names)}, so this compares a commit with itself."
    if not clone and not others:
        return "Measuring the snippet alone, with no repository."
    return f"Measuring {' against '.join(filter(None, [', '.join(names[1:]), names[0]]))}."


def _commit_arms(request: Request, clone: Clone, mirror: Mirror) -> list[ArmSpec]:
    command = request.command
    named = [each for reference in command.commits for each in clone.arms(reference)]
    # An earlier run's snapshot of the working tree is in the mirror alone.
    heads = [(name, name if mirror.holds(name) else clone.pin(name)) for name in request.heads]
    heads += [(f"PR #{pull.number}", clone.pull(pull)) for pull in command.pulls]
    base = clone.pin(request.base) if request.base else None
    if not named:
        start = (heads and clone.find(heads[0][1])) or clone.find("HEAD")
        base = base or (start and clone.fork_point(start))
        heads = heads or [("PR", mirror.snapshot([*request.leave_out, clone.root / CONFIG_FILE]))]
    return [
        *([arm("Main", base)] if base else []),
        *named,
        *(arm("PR" if len(heads) == 1 else name, sha, "local") for name, sha in heads),
    ]


def _read_snippet(file: Path, clone: Clone | None) -> Snippet:
    if clone and not file.exists() and clone.find(str(file)):
        raise JobError("config", f"{file} is a commit, not a snippet file. Name it with --base or --head.")
    code = _read(file)
    if snippet := snippet_of(Block(file.suffix[1:].lower(), code)):
        return snippet
    if not code.strip():
        raise JobError("config", f"{file} is empty.")
    raise JobError(
        "config", f"{file} is in no known language. A snippet's name ends in .py, .c, .cpp, .rs or .cs."
    )


def _read(file: Path) -> str:
    try:
        with file.open(encoding="utf-8-sig") as stream:
            text = stream.read(MAX_FILE_BYTES + 1)
    except UnicodeDecodeError as error:
        raise JobError("config", f"{file} is not UTF-8. Save it as UTF-8.") from error
    except OSError as error:
        raise JobError("config", f"Cannot read {file}: {error.strerror}.") from error
    if len(text) > MAX_FILE_BYTES:
        raise JobError("config", f"{file} is larger than {MAX_FILE_BYTES >> 20} MiB.")
    return text
