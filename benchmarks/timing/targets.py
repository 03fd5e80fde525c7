"""The targets that need a scene of their own."""

import math
import re
import shlex
import statistics
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import psutil

from app.children import BENCHBOT
from app.demo.fleet import Fleet
from app.demo.forge import Forge
from app.demo.replies import download
from benchmarks.timing import inputs
from benchmarks.timing.inputs import Input
from benchmarks.timing.rig import Rig, Timing, open_rig, sandbox_options
from benchmarks.timing.script import shell
from benchmarks.timing.sheet import Sheet
from workers.measure.suite.benchmarks import REPETITION_SECONDS, REPETITIONS
from workers.measure.suite.command_line import CommandLine
from workers.measure.suite.tools import TOOLS
from workers.model.config import CONFIG_FILE
from workers.model.results import LOG_FILE

QUICK = ("-budget", "1")
CHANGED_ROWS = (3, 11, 17)
IDLE_SECONDS = 15
# Its header makes a file take about as long to compile as a real one.
SLOW_HEADER = "#include <iostream>\n#include <map>\n"
MAKEFILE = """app: $(patsubst %.cpp,%.o,$(wildcard *.cpp))
\t$(CXX) $(LDFLAGS) -o $@ $^
%.o: %.cpp
\t@echo compiling-$*-now
\t$(CXX) -O2 -MMD -c $<
-include *.d
"""


def edit_and_push(sheet: Sheet) -> None:
    library = SLOW_HEADER + inputs.NATIVE_LIBRARY
    base = {name: SLOW_HEADER + text for name, text in inputs.c_filler("cpp", 1).items()} | {
        "lib.cpp": library % 1000,
        "main.cpp": inputs.NATIVE_PRELUDE + "int main() { return mix(3, 2000) == 0; }\n",
        "Makefile": MAKEFILE,
        CONFIG_FILE: 'build = "make"\n[suites.app]\nrun = "./app"\n',
    }
    with open_rig(Input(base, {"lib.cpp": library % 1100})) as rig:
        comment = rig.post(*QUICK)
        first = rig.answer(comment)
        sheet.job("5 files", "comment, cold", first)
        fetches = _fetches(rig)
        if not (fetches and _compiled(first)):
            raise RuntimeError(
                "The first run shows no fetch or no build, so their absence would prove nothing."
            )

        comment.edit(rig.body(*QUICK, "-threshold", "2"))
        edited = rig.answer(comment)
        sheet.job("5 files", "edit", edited)
        fetches, compiled = _fetches(rig) - fetches, _compiled(edited)
        measured = f"{fetches} requests to git, {len(compiled)} files compiled"
        sheet.judge("Re-run by an edit: no fetch, no project build", measured, not (fetches or compiled))

        shell(f"git clone -b {rig.pull.branch} {rig.url} own; make -C own", rig.folder)
        rig.pull.push({"lib.cpp": library % 1200})
        shell("git -C own pull", rig.folder)
        own = shell("make -C own", rig.folder)
        sheet.steps("5 files", "make, after a push", {"build": own})
        pushed = rig.comment(*QUICK)
        sheet.job("5 files", "comment, after a push", pushed)
        ratio, compiled = pushed.spent("build") / own, _compiled(pushed)
        sheet.judge(
            "A push of one file: only the PR side rebuilds, in at most 1.5x its own incremental build",
            f"{ratio:.2f}x of {own:.2f} s, {len(compiled)} compiled",
            ratio <= 1.5 and compiled == ["lib"],
        )


def _fetches(rig: Rig) -> int:
    return sum(".git/" in str(request) for request in rig.forge.faults.requests)


def _compiled(timing: Timing) -> list[str]:
    return re.findall(r"compiling-(\w+)-now", download(timing.artifacts).read(LOG_FILE).decode())


def many_files(sheet: Sheet) -> None:
    """Checking out counts as building. Here it is all but the whole of it, for both sides at once."""
    count = 5000 * max(sheet.scales)
    snippet = "def bench_nothing():\n    return 1\n"
    with open_rig(Input({}, {"note": "changed"}, None, "py", snippet, ("-budget", "0.1"))) as rig:
        files = {f"data/{n // 100}/{n}.txt": f"line {n}\n" * 100 for n in range(count)}
        first = _import_commit(rig, files)
        sheet.job(f"{count:,} files", "comment, cold", rig.comment("-commits", first))
        base, head = (_import_commit(rig, {"note": text}) for text in ("one", "two"))
        warm = rig.comment("-commits", f"{base},{head}")
        sheet.job(f"{count:,} files", "comment, two new commits", warm)
        sheet.steps(
            f"{count:,} files", "git clone, one side", {"fetch": shell(f"git clone {rig.url}", rig.folder)}
        )
        seconds = warm.spent("fetch", "build")
        target = f"Fetch and checkout of {count:,} files, warm: under 3 s a side"
        sheet.judge(target, f"{seconds / 2:.2f} s ({seconds:.2f} s for both at once)", seconds / 2 < 3)


def _import_commit(rig: Rig, files: dict[str, str]) -> str:
    """The stand-in's own commits write every file to disk."""
    lines = ["commit refs/heads/main", "committer maintainer <maintainer@example.invalid> 0 +0000", "data 0"]
    lines.append(f"from {rig.repo.tip()}")
    lines += [f"M 644 inline {name}\ndata {len(text)}\n{text}" for name, text in files.items()]
    rig.repo.bare.run("fast-import", stdin="\n".join([*lines, ""]).encode())
    return rig.repo.tip()


def many_rows(sheet: Sheet) -> None:
    """Equal rounds would give every row the rounds that the slowest to settle needed, at the same pace."""
    count = 20 * max(sheet.scales)
    with open_rig(inputs.tool_suite(count, CHANGED_ROWS)) as rig:
        timing = rig.compare(*sheet.flags)
        sheet.job(f"{count} rows", "CLI, cold", timing)
        shell("make", rig.folder / "clone")
        pace = CommandLine("./bench", TOOLS["google-benchmark"]).pace(REPETITION_SECONDS[0], REPETITIONS)
        whole = statistics.median(
            shell(shlex.join(["./bench", *pace]), rig.folder / "clone") for _ in range(3)
        )
    rows = timing.results.rows
    rounds = max(len(row.samples) for row in rows)
    equal = 2 * rounds * whole
    sheet.steps(f"{count} rows", f"{rounds} equal rounds, scaled up from 3 runs", {"measure": equal})
    changed = [row for row in rows if int(row.params["arg"]) in CHANGED_ROWS]
    rest = [row for row in rows if row not in changed]
    found = sum(row.verdict == "slower" for row in changed)
    bounds = [max(row.high - 1, 1 - row.low) for row in rest if row.low and row.high]
    alarms = sum(row.verdict in ("faster", "slower") for row in rest)
    for row in changed:
        columns = ("Changed row", "Verdict", "Doubt", "Rounds", "Ratio", "From", "To")
        interval = row.ratio, row.low, row.high
        sheet.row(columns, row.params["arg"], row.verdict, row.doubt or "", len(row.samples), *interval)
    ratio = timing.spent("measure") / equal
    sheet.judge(
        f"{count} rows with 3 changes: all found, the rest bounded, in at most 0.5x of equal rounds",
        f"{found} found, {alarms} false alarms, {len(bounds)} of {len(rest)} bounded "
        f"(half within {statistics.median(bounds or [math.inf]):.1%}), {ratio:.2f}x",
        found == len(CHANGED_ROWS) and not alarms and len(bounds) == len(rest) and ratio <= 0.5,
    )


def start_up(sheet: Sheet) -> None:
    benchbot = shlex.join(BENCHBOT)
    commands = {"--help": f"{benchbot} --help", "parse": f"echo '@benchbot -intel -pr 12' | {benchbot} parse"}
    for name, command in commands.items():
        first, *later = (shell(command, Path()) for _ in range(6))
        median = statistics.median(later)
        sheet.row(("Command", "First", "Median of 5 more"), f"`benchbot {name}`", first, median)
        sheet.judge("`--help` and `parse`: under 0.3 s", f"{median:.2f} s", median < 0.3, name)


def idle(sheet: Sheet) -> None:
    with tempfile.TemporaryDirectory() as folder, Forge(Path(folder, "forge")) as forge:
        forge.create_repo("example/timed")
        with Fleet(Path(folder), forge.settings()) as fleet:
            members = [fleet.start_server(), fleet.start_runner("idle", *sandbox_options())]
            time.sleep(2)
            roots = [psutil.Process(member.process.pid) for member in members]
            before = [_usage(root)[0] for root in roots]
            time.sleep(IDLE_SECONDS)
            after = [_usage(root) for root in roots]
    shares = [100 * (cpu - earlier) / IDLE_SECONDS for (cpu, _), earlier in zip(after, before, strict=True)]
    sizes = [size for _, size in after]
    for name, share, size in zip(("server", "runner"), shares, sizes, strict=True):
        sheet.row((f"Idle for {IDLE_SECONDS} s, no broker", "% of a core", "Resident MB"), name, share, size)
    measured, met = f"{sum(shares):.2f}%, {sum(sizes):.0f} MB", sum(shares) < 1 and sum(sizes) < 400
    sheet.judge("Idle server and runner: under 1% of a core and 400 MB", measured, met)


def _usage(root: psutil.Process) -> tuple[float, float]:
    """CPU seconds and resident megabytes, with its children."""
    cpu = size = 0.0
    for process in (root, *root.children(recursive=True)):
        with suppress(psutil.NoSuchProcess):
            cpu += sum(process.cpu_times()[:4])
            size += process.memory_info().rss / 1e6
    return cpu, size
