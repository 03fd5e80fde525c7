"""A suite's `run`, with benchbot's flags for the tool put in."""

import re
import shlex
from collections.abc import Sequence
from dataclasses import dataclass

from workers.measure.suite.tools import Tool
from workers.model.errors import JobError

OUT = "{out}"
FILTER = "{filter}"
# A shell command up to the next operator or comment. A comment matches as a whole, and is left alone.
_SIMPLE_COMMAND = re.compile(
    r"""#.*|(?:'[^']*'|"(?:\\.|[^"\\])*"|\\[\s\S]|\$\([^()]*\)|[<>]&|(?<=\S)#|[^;&|\n()#'"\\])+"""
)
_CARGO_OWN_FLAGS = re.compile(r"\bcargo\s(?!.*\s--(\s|$))", re.DOTALL)


@dataclass(frozen=True)
class CommandLine:
    run: str
    tool: Tool

    def __post_init__(self) -> None:
        if re.search(r"""[='"]\{filter\}""", self.run):
            advice = "Write it as a word of its own, such as ./bench {filter}."
            raise JobError("config", f"In a suite's run, {FILTER} becomes the tool's whole flag. {advice}")

    @property
    def takes_flags(self) -> bool:
        return bool(self.tool.variables) or self._with_flags(["flag"]) != self._with_flags([])

    @property
    def repeats(self) -> bool:
        """Whether the command leaves the number and the length of repetitions to benchbot."""
        repeat = self.tool.repeat
        return bool(repeat and repeat.lstrip("-") not in self.run.lower() and self.pace(1))

    @property
    def takes_turns(self) -> bool:
        """A command that sets its own times asks for the tool's own timing."""
        return self.tool.takes_turns and bool(self.pace(1))

    def search(self, patterns: Sequence[str]) -> list[str]:
        """Flags that leave out benchmarks which none of these globs can match. None may be known."""
        words = [_word(pattern, self.tool.search_by_prefix) for pattern in patterns]
        chooses = re.search(self.tool.own_choice, self.run.replace(FILTER, ""))
        usable = words and all(words) and self.takes_flags and not chooses
        return self.tool.search(words) if usable and self.tool.search else []

    def pace(self, seconds: float, repetitions: int = 1) -> list[str]:
        """Flags that give each benchmark this long, except where the command makes its own choice."""
        values = {"seconds": f"{seconds:.3g}", "milliseconds": round(seconds * 1000)}
        unset = (flags for sign, flags in self.tool.defaults.items() if not re.search(sign, self.run))
        words = [word for flags in unset for word in flags.format_map(values).split()]
        return [*words, f"{self.tool.repeat}={repetitions}"] if repetitions > 1 else words

    def render(self, flags: Sequence[str], out: str) -> tuple[str, dict[str, str]]:
        """The script and its variables. What it leaves at `out` is the result."""
        run, env = self.run, {}
        if OUT not in run:
            run = f"{{ {run}\n}} >{OUT}"
        elif self.tool.suffix is None or f"{OUT}/" in run:
            run = f"mkdir {OUT}\n{run}"
        # Before the flags go in, since a benchmark's name may itself hold a placeholder.
        placed = CommandLine(re.sub(r"(['\"]?)\{out\}\1", lambda _: shlex.quote(out), run), self.tool)
        script = placed._with_flags(flags)
        if flags and self.tool.variables and script == placed.run:
            env = self.tool.variables(flags)
        return script, env

    def _with_flags(self, flags: Sequence[str]) -> str:
        words = shlex.join(flags)
        if FILTER in self.run:
            return self.run.replace(FILTER, words)

        def extend(found: re.Match[str]) -> str:
            command, invocation = found[0], self.tool.invocation
            if not (words and invocation and re.search(invocation, f"{command} ")) or command[0] == "#":
                return command
            return f"{command}{' --' if _CARGO_OWN_FLAGS.search(command) else ''} {words} "

        return _SIMPLE_COMMAND.sub(extend, self.run)


def _word(pattern: str, at_start: bool) -> str:
    """A word that every name which the glob matches must hold."""
    # Parameters are spelled as the report spells them, which the tool does not know.
    name = re.split(r"[(\[]|\w*=", pattern)[0]
    words: list[str] = re.findall(r"^\w+" if at_start else r"\w+", name, re.ASCII)
    return max(reversed(words), key=len, default="")
