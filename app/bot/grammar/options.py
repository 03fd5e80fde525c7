"""The one table of options, behind the parser, the help reply, the CLI's help and docs/commands.md."""

from dataclasses import dataclass
from typing import Literal

MAX_ATTEMPTS = 10
MAX_BUDGET_SECONDS = 900


@dataclass(frozen=True)
class Option:
    # As the help spells it, such as "-pr"; `value` is "" for a switch.
    flag: str
    value: str
    summary: str
    # What it sets, in Command or Options.
    field: str
    takes: Literal["nothing", "one", "many"] = "one"
    example: str = ""
    aliases: tuple[str, ...] = ()

    @property
    def usage(self) -> str:
        return f"{self.flag} {self.value}".strip()


OPTIONS = (
    Option(
        "-TARGET",
        "",
        "Where to run: labels joined by _, such as -intel or -aws_arm64. One job for each.",
        "targets",
        "one",
        "intel",
        ("-target",),
    ),
    Option(
        "-pr",
        "N",
        "Compare this pull request with its base. Takes a number or a URL, and may be repeated.",
        "pulls",
        "many",
        "123",
        ("-prs",),
    ),
    Option(
        "-commits",
        "A,B",
        "Compare commits, branches or tags, the first as baseline. Also A~1, A..B, A vs previous.",
        "commits",
        "many",
        "main~1,main",
        ("-commit",),
    ),
    Option("-suite", "NAME", "Run this suite of .benchbot.toml.", "suite", "one", "micro"),
    Option(
        "--filter",
        "GLOB...",
        "Run only the benchmarks whose names match.",
        "filters",
        "many",
        '"*Parse*"',
        ("--filters", "-f"),
    ),
    Option("-perf", "", "Profile each side.", "perf", "nothing", "", ("-profile", "-profiler", "-p")),
    Option(
        "-perf_events",
        "A,B",
        "Profile, and count these perf events.",
        "perf_events",
        "many",
        "cycles,branch-misses",
        ("-events",),
    ),
    Option("-asm", "", "Show how the machine code changed.", "asm", "nothing", "", ("--disasm", "-d")),
    Option(
        "-costmodel", "", "Compare LLVM's cost model with the code that it emits.", "costmodel", "nothing"
    ),
    Option(
        "-ratio",
        "AXIS=VALUE",
        "Compare the other values of a parameter with this one.",
        "ratio",
        "one",
        "impl=scalar",
    ),
    Option(
        "-control",
        "NAME",
        "A benchmark that the change cannot affect, as a check on the run. May be repeated.",
        "controls",
        "many",
        "memcpy",
        ("-controls",),
    ),
    Option(
        "-threshold",
        "PERCENT",
        "The smallest change that counts. Default 1.",
        "threshold_percent",
        "one",
        "2",
    ),
    Option(
        "-budget",
        "SECONDS",
        f"How long measuring one row may take. Default 30, at most {MAX_BUDGET_SECONDS}.",
        "budget_seconds",
        "one",
        "60",
    ),
    Option("-attempts", "N", f"Measure N times over, at most {MAX_ATTEMPTS}.", "attempts", "one", "3"),
    Option("-layout", "off", "Measure native code as it is built, in one layout.", "layout", "one", "off"),
    Option(
        "-tolerance",
        "FRACTION",
        "Floats that differ by less than this count as the same output. Default 0.",
        "tolerance",
        "one",
        "1e-6",
    ),
    Option(
        "--envvars",
        "K:V...",
        "Variables for the benchmark, as K:V or K=V. K:1 vs K:2 gives each side its own.",
        "env",
        "many",
        "NAME:VALUE",
        ("--envvar", "--env"),
    ),
    Option(
        "--runtimes",
        "R...",
        "Compare .NET runtimes, Python interpreters or C compilers that the runner has.",
        "runtimes",
        "many",
        "net8.0 net9.0",
        ("--runtime", "-r"),
    ),
    Option("-keep", "", "Keep the workspace for a day, and put the binaries in the zip.", "keep", "nothing"),
)

# Each action other than running, with what it does.
ACTIONS = {
    "help": "Show the options and the targets on offer.",
    "cancel": "Stop this thread's jobs.",
    "retry": "Run this thread's last command again.",
    "queue": "Show what is running and waiting.",
}

# BenchmarkDotNet's and EgorBot's arguments that steer only their own measuring and reporting.
SWITCHES_WITHOUT_EFFECT = (
    "--allStats", "--apples", "--disableLogFile", "--exceptions", "--inProcess", "-i", "--join",
    "--keepFiles", "--logBuildOutput", "--memory", "-m", "--memoryRandomization", "--noForcedGCs",
    "--noOverheadEvaluation", "--noOverwrite", "--resume", "--runOncePerIteration", "--stopOnFirstError",
    "--threading", "-t", "-nonativepgo",
)  # fmt: skip
VALUES_WITHOUT_EFFECT = (
    "--artifacts", "-a", "--buildTimeout", "--disasmDepth", "--disasmDiff", "--disasmFilter", "--exporters",
    "-e", "--hide", "-h", "--invocationCount", "--iterationCount", "--iterationTime", "--job", "-j",
    "--launchCount", "--maxIterationCount", "--maxWarmupCount", "--maxWidth", "--minIterationCount",
    "--minWarmupCount", "--outliers", "--statisticalTest", "--strategy", "--unrollFactor", "--wakeLock",
    "--warmupCount",
)  # fmt: skip

# Arguments that would change what is measured, by what to do in their place.
REFUSED = {
    "Choose benchmarks by name with --filter.": (
        "--allCategories",
        "--anyCategories",
        "--attribute",
        "--list",
    ),
    "Choose the machine with a target, such as -x64 or -arm64.": ("--platform", "-use32bit", "--affinity"),
    "Choose runtimes with --runtimes, or set a host in .benchbot.toml.": (
        "-mono",
        "--monoPath",
        "--coreRun",
        "--cli",
        "--clrVersion",
        "--packages",
        "--ilCompilerVersion",
        "--ilcPackages",
        "--wasmEngine",
        "--wasmArgs",
        "--aotCompilerPath",
        "--aotCompilerMode",
        "--customRuntimePack",
    ),
    "Use -perf, or -perf_events for counters.": ("--counters", "-gcprofiler", "-gcprofile"),
    "Define it as a suite in .benchbot.toml, and name that with -suite.": (
        "-codesafety",
        "-orchard",
        "-orchardcms",
        "-orchardcore",
        "-minimalapi",
    ),
}
