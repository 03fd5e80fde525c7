"""Times each feature beside the plain script that a maintainer would write, and checks the speed targets.

Times are seconds, of one run each. Cold is an empty data folder; warm is the same request again. Comments go
to a real server and runner through the GitHub stand-in, so GitHub's own delays are not in the figures.

Queue ends when the runner has the job; for the CLI it is start-up. Build includes the checkout. Explain is
-perf, -asm and -costmodel. Render includes the upload. Publish ends when the reply is final.

The scripts need pyperf, pytest with pytest-benchmark, and hyperfine on PATH, and Google Benchmark. They
run at their defaults, whose error rates benchmarks.calibration compares. Exits with 1 when a case fails or is
skipped, or a target is missed.
"""

import argparse
import sys
import time
from collections.abc import Callable
from functools import partial

from benchmarks.timing import features, inputs, targets
from benchmarks.timing.features import feature
from benchmarks.timing.projects import project
from benchmarks.timing.rig import sandbox_options
from benchmarks.timing.sheet import Sheet
from workers.machine import detect_machine

PROJECT = "NAME=REPO,BASE,HEAD,SNIPPET[,CONFIG]"
PROJECT_SECONDS = 50

# The seconds that it is expected to take on two quiet cores, and what it does.
Case = tuple[int, Callable[[Sheet], None]]
CASES: dict[str, Case] = {
    "start-up": (2, targets.start_up),
    "idle": (23, targets.idle),
    "edit-and-push": (11, targets.edit_and_push),
    "many-files": (18, targets.many_files),
    "many-rows": (100, targets.many_rows),
    "python": (78, partial(feature, inputs.python)),
    "c": (18, partial(feature, partial(inputs.native, "c"))),
    "cpp": (20, partial(feature, partial(inputs.native, "cpp"))),
    "rust": (28, partial(feature, inputs.rust)),
    "csharp": (55, partial(feature, inputs.csharp)),
    "command-suite": (42, partial(feature, inputs.command_suite, budget=3)),
    "tool-suite": (65, partial(feature, inputs.tool_suite, budget=3)),
    "pytest-suite": (80, partial(feature, inputs.pytest_suite)),
    "sweep": (70, partial(feature, inputs.sweep)),
    "output-check": (12, partial(feature, inputs.output_check)),
    "perf": (45, partial(feature, inputs.perf, budget=10)),
    "asm": (20, partial(feature, inputs.asm)),
    "costmodel": (75, features.cost_model),
    "report": (6, features.report),
    "pages": (12, features.pages),
}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--list", action="store_true", help="name the cases, with their expected seconds")
    parser.add_argument("--only", nargs="+", metavar="NAME", help="run these cases")
    parser.add_argument("--small", action="store_true", help="leave out the inputs that are ten times larger")
    parser.add_argument("--everything", action="store_true", help="run the larger inputs through the CLI too")
    parser.add_argument("--budget", metavar="SECONDS", help="the jobs' -budget, in place of each case's own")
    parser.add_argument(
        "--minutes", type=float, default=12, help="skip a case that is expected to end later; default: 12"
    )
    parser.add_argument(
        "--project",
        action="append",
        default=[],
        metavar=PROJECT,
        help="add a case: two commits of a local repository, and a Python, C or C++ snippet with no sweep",
    )
    arguments = parser.parse_args()
    cases = dict(CASES)
    for text in arguments.project:
        name, _, rest = text.partition("=")
        if len(parts := rest.split(",")) not in (4, 5):
            parser.error(f"--project takes {PROJECT}, not {text}")
        cases[name] = PROJECT_SECONDS, partial(_time_project, parts)
    if unknown := [name for name in arguments.only or () if name not in cases]:
        parser.error(f"there is no case {unknown[0]}; choose from {', '.join(cases)}")
    chosen = {name: cases[name] for name in arguments.only or cases}
    flags = ("-budget", arguments.budget) if arguments.budget else ()
    sheet = Sheet((1,) if arguments.small else (1, 10), flags, arguments.everything)
    if not arguments.list:
        return _run(chosen, sheet, time.monotonic() + 60 * arguments.minutes)
    expected = {name: seconds for name, (seconds, _) in chosen.items()}
    for name, seconds in (expected | {"in all": sum(expected.values())}).items():
        sheet.row(("Case", "Expected seconds"), name, seconds)
    return 0


def _time_project(parts: list[str], sheet: Sheet) -> None:
    features.time_input(project(*parts), sheet, "real", sheet.flags)


def _run(cases: dict[str, Case], sheet: Sheet, deadline: float) -> int:
    machine = detect_machine(None)
    setup = " ".join([*sandbox_options(), *sheet.flags]) or "default budgets, except where a row names one"
    print(f"{machine.cpu}, {machine.cores} cores, {machine.os}; {setup}")
    failed, skipped = [], []
    for name, (expected, run) in cases.items():
        if time.monotonic() + expected > deadline:
            skipped.append(name)
            continue
        sheet.start(name)
        started = time.monotonic()
        try:
            run(sheet)
        except Exception as error:
            failed.append(name)
            print(f"\nFailed:\n\n```\n{type(error).__name__}: {error}\n```")
        print(f"\nThe case took {time.monotonic() - started:.0f} s.", flush=True)
    sheet.print_targets()
    if failed:
        print(f"\nFailed, and so not judged in full: {', '.join(failed)}.")
    if skipped:
        print(f"\nThere was no time for: --only {' '.join(skipped)}")
    missed = any(not met for findings in sheet.findings.values() for *_, met in findings)
    return int(bool(failed or skipped) or missed)


if __name__ == "__main__":
    sys.exit(main())
