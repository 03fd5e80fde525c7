"""How to tell each benchmark tool which benchmarks to run, and for how long."""

import re
import shlex
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

Flags = Callable[[Sequence[str]], list[str]]


@dataclass(frozen=True)
class Tool:
    # A pattern that finds the tool among a command line's simple commands, so that flags can follow it.
    invocation: str | None = None
    # Hands the flags over where the invocation is out of sight, as behind `make bench`.
    variables: Callable[[Sequence[str]], dict[str, str]] | None = None
    # Flags for these benchmarks, given their own names. They may select a few more.
    select: Flags | None = None
    # Flags for the benchmarks whose names hold one of these words, in any case.
    search: Flags | None = None
    search_by_prefix: bool = False
    # Shows that the command makes a choice of its own, which a search would replace.
    own_choice: str = r"(?i)filter|\s-k\s"
    # Flags for all benchmarks, where the tool would otherwise ask which to run.
    everything: tuple[str, ...] = ()
    # {what shows that the command has made this choice: flags to add otherwise}
    defaults: Mapping[str, str] = field(default_factory=dict)
    # The flag that repeats each benchmark within one process, for a tool that also tells calls and CPU time.
    repeat: str | None = None
    # Whether benchbot's driver can run inside the tool, and time its benchmarks in live pairs.
    takes_turns: bool = False
    # The range of the time that one benchmark gets in one run. It ends at the tool's own default.
    seconds: tuple[float, float] = (1.0, 1.0)
    # What {out} ends in. None makes it a folder.
    suffix: str | None = ".json"
    native: bool = False


def _literal(name: str) -> str:
    """The tools' regex dialects disagree on escapes, but a dot matches the character in all of them."""
    return re.sub(r"[^\w/:<>,= -]", ".", name)


def _any_of(names: Sequence[str]) -> str:
    return f"^({'|'.join(map(_literal, names))})$"


def _any_case(words: Sequence[str]) -> str:
    return "|".join("".join(f"[{char.lower()}{char.upper()}]" for char in word) for word in words)


def _go_pattern(name: str) -> str:
    *parents, last = name.split("/")
    # A final -8 is either GOMAXPROCS, which a pattern must leave out, or part of the name.
    endings = list(dict.fromkeys([last, re.sub(r"-\d+$", "", last)]))
    return "/".join([*(_any_of([parent]) for parent in parents), _any_of(endings)])


def _pytest_keyword(node: str) -> str:
    function, bracket, case = node.partition("[")
    fits_expression = re.fullmatch(r"[\w:+\-.\[\]/]*", case)
    return function.rpartition("::")[2] + (bracket + case if fits_expression else "")


def _flag_variables(flags: Sequence[str]) -> dict[str, str]:
    pairs = (flag.removeprefix("--").partition("=") for flag in flags)
    return {name.upper(): value for name, _, value in pairs}


def _before_parameters(names: Sequence[str]) -> list[str]:
    return list(dict.fromkeys(name.partition("(")[0] for name in names))


TOOLS = {
    "google-benchmark": Tool(
        invocation=r"--benchmark_",
        variables=_flag_variables,
        select=lambda names: [f"--benchmark_filter={_any_of(names)}"],
        search=lambda words: [f"--benchmark_filter={_any_case(words)}"],
        # Releases before 1.8 refuse a unit, and later ones still accept its absence.
        defaults={r"(?i)benchmark_min_time": "--benchmark_min_time={seconds}"},
        repeat="--benchmark_repetitions",
        seconds=(0.002, 0.5),
        native=True,
    ),
    "go": Tool(
        invocation=r"\bgo\s+test\b|-test\.bench\b",
        select=lambda names: [f"-test.bench={'|'.join(map(_go_pattern, names))}"],
        search=lambda words: [f"-test.bench=^({_any_case(words)})"],
        search_by_prefix=True,
        own_choice=r"""[-.]bench[ =]+(?! |['"]?\.\*?['"]?(\s|$))""",
        defaults={r"benchtime\b": "-test.benchtime={seconds}s", r"[-.]run\b": "-test.run=^$"},
        seconds=(0.02, 1.0),
        suffix=".txt",
        native=True,
    ),
    "pytest-benchmark": Tool(
        invocation=r"\bpytest\s",
        variables=lambda flags: {"PYTEST_ADDOPTS": shlex.join(flags)},
        select=lambda names: ["-k", " or ".join(map(_pytest_keyword, names))],
        search=lambda words: ["-k", " or ".join(words)],
        defaults={r"--benchmark-max-time": "--benchmark-max-time={seconds}"},
        takes_turns=True,
        seconds=(0.02, 1.0),
    ),
    "hyperfine": Tool(
        invocation=r"\bhyperfine\s", defaults={r"\s(--(min-|max-)?runs|-[rmM]\s*\d)": "--runs 3"}
    ),
    "criterion": Tool(
        invocation=r"--bench\b",
        select=lambda names: [_any_of(names)],
        search=lambda words: [_any_case(words)],
        defaults={
            r"--warm-up-time": "--warm-up-time {seconds}",
            r"--measurement-time": "--measurement-time {seconds}",
            r"--sample-size": "--sample-size 10",
            r"--nresamples": "--nresamples 1001",
            r"--noplot|--plotting-backend": "--noplot",
        },
        seconds=(0.05, 5.0),
        suffix=None,
        native=True,
    ),
    "jmh": Tool(
        invocation=r"\s-rff?\s",
        select=lambda names: [_any_of(names)],
        search=lambda words: [_any_case(words)],
        # The warm-up stays long enough for the JIT.
        defaults={r"\s-f\s": "-f 1", r"\s-w\s": "-w 1s", r"\s-r\s": "-r {milliseconds}ms"},
        seconds=(0.1, 10.0),
    ),
    "benchmarkdotnet": Tool(
        invocation=r"--artifacts\b",
        select=lambda names: ["--filter", *(f"{name}*" for name in _before_parameters(names))],
        search=lambda words: ["--filter", *(f"*{word}*" for word in words)],
        everything=("--filter", "*"),
        defaults={
            r"--iterationTime|--job\b": "--iterationTime {milliseconds}",
            r"(?i)iterationCount|--job\b": "--iterationCount 5",
        },
        seconds=(0.1, 0.5),
        suffix=None,
    ),
    "nvbench": Tool(
        invocation=r"--json\b",
        select=lambda names: [word for name in names for word in ("--benchmark", name)],
        native=True,
    ),
    "pyperf": Tool(
        invocation=r"\s(-o|--output)[ =]",
        defaults={r"\s(-p\s*\d|--processes|--fast|--rigorous)": "--processes 1"},
    ),
    "asv": Tool(
        invocation=r"\basv\s+run\b",
        select=lambda names: ["--bench", rf"^({'|'.join(map(_literal, _before_parameters(names)))})\b"],
        suffix=None,
    ),
    "csv": Tool(select=list, suffix=".csv"),
    "json": Tool(select=list),
}
