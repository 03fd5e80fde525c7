"""The columns of a job: its commits, crossed with --runtimes and --envvars."""

from collections import Counter
from collections.abc import Sequence

from app.bot.grammar.command import MAX_ARMS, Command
from workers.model.errors import JobError
from workers.model.spec import ArmSpec


def expand_arms(commit_arms: Sequence[ArmSpec], command: Command) -> tuple[ArmSpec, ...]:
    """With no commits, the snippet runs on the installed toolchain. Raises JobError past MAX_ARMS."""
    arms = _with_runtimes(commit_arms or [ArmSpec(name="Installed")], command.runtimes)
    arms = _with_sides(arms, command.side_env)
    if len(arms) > MAX_ARMS:
        raise JobError(
            "config",
            f"That makes {len(arms)} columns, and a job has at most {MAX_ARMS}. "
            "Name fewer commits, runtimes or settings.",
        )
    return _numbered([arm.model_copy(update={"env": command.env | arm.env}) for arm in arms])


def _with_runtimes(arms: Sequence[ArmSpec], runtimes: Sequence[str]) -> list[ArmSpec]:
    if not runtimes:
        return list(arms)

    def name(arm: ArmSpec, runtime: str) -> str:
        if len(runtimes) == 1 and arm.commit:
            return arm.name
        return runtime if len(arms) == 1 else f"{arm.name} {runtime}"

    return [
        arm.model_copy(update={"runtime": runtime, "name": name(arm, runtime)})
        for runtime in runtimes
        for arm in arms
    ]


def _with_sides(arms: list[ArmSpec], sides: Sequence[dict[str, str]]) -> list[ArmSpec]:
    if not sides:
        return arms
    if len(arms) == 1:
        return [arms[0].model_copy(update={"env": side, "name": _setting(side)}) for side in sides]
    if len(sides) == 2:
        sides = [sides[0], *[sides[1]] * (len(arms) - 1)]
    if len(sides) != len(arms):
        raise JobError(
            "config",
            f"--envvars has {len(sides)} sides for {len(arms)} columns. "
            "Give two sides or one per column, or name a single commit with -commits.",
        )
    return [arm.model_copy(update={"env": side}) for arm, side in zip(arms, sides, strict=True)]


def _setting(side: dict[str, str]) -> str:
    text = " ".join(f"{key}={value}" for key, value in side.items()) or "Default"
    return text if len(text) <= 60 else text[:59] + "…"


def _numbered(arms: Sequence[ArmSpec]) -> tuple[ArmSpec, ...]:
    """Rows refer to their arm by name, so a repeated name gets a number."""
    seen: Counter[str] = Counter()
    named = []
    for arm in arms:
        seen[arm.name] += 1
        suffix = f" ({seen[arm.name]})" if seen[arm.name] > 1 else ""
        named.append(arm.model_copy(update={"name": arm.name + suffix}))
    return tuple(named)
