"""Run with `python -m benchmarks.calibration`.

It needs pyperf, asv, pytest with pytest-benchmark, and hyperfine on PATH, and libbenchmark.
"""

import argparse
import json
import math
import subprocess
import sys
import tempfile
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path

from benchmarks.calibration import peers, product, table
from benchmarks.calibration.process_pairs import ProcessPairs
from benchmarks.calibration.workloads import DO_NOTHING, WORKLOADS, Repository

NATIVE = ("alu", "memory", "layout")
# The runner, its workloads, and its trials per condition: do-nothing, +2%, one call in 20 doubled.
TOOLS = {
    "benchbot": (product.benchbot, tuple(WORKLOADS), (40, 14, 6)),
    "process pairs": (ProcessPairs(), (*NATIVE, "python"), (2, 5, 1)),
    "Google Benchmark": (peers.google_benchmark, NATIVE, (4, 3, 0)),
    "hyperfine": (peers.hyperfine, NATIVE, (2, 1, 0)),
    "pyperf": (peers.pyperf, ("python",), (2, 1, 0)),
    "pytest-benchmark": (peers.pytest_benchmark, ("pytest",), (12, 10, 0)),
    "asv": (peers.asv, ("python",), (4, 3, 0)),
}
HOG = """
a, b = bytearray(64 << 20), bytearray(64 << 20)
while True:
    a[:] = b
    sum(range(300_000))
"""


@contextmanager
def machine(condition):
    hog = subprocess.Popen([sys.executable, "-c", HOG]) if condition == "hog" else None
    try:
        yield
    finally:
        if hog:
            hog.kill()
            hog.wait()


def changes(counts, scale):
    nothing, planted, rare = (math.ceil(count * scale) for count in counts)
    return [*(DO_NOTHING[-1 - n % 4] for n in range(nothing)), *["+2%"] * planted, *["1 in 20"] * rare]


def run_trials(workload, condition, tools, scale, root):
    repository = Repository(workload, root / f"{workload.name}-{condition}")
    # Each tool's trials are spread over the same stretch of time, since the machine's noise drifts.
    planned = []
    for tool in tools:
        _, workloads, counts = TOOLS[tool]
        listed = changes(counts, scale * workload.share) if workload.name in workloads else []
        for number, change in enumerate(listed):
            planned.append(
                ((listed[:number].count(change) + 0.5) / listed.count(change), tool, change, number)
            )
    with machine(condition):
        for _, tool, change, number in sorted(planned):
            head = repository.pull_request(change, number)
            with tempfile.TemporaryDirectory(dir=root) as scratch:
                outcome = TOOLS[tool][0](repository, head, Path(scratch))
            yield {
                "tool": tool,
                "workload": workload.name,
                "condition": condition,
                "change": change,
                **asdict(outcome),
            }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--workloads", nargs="+", choices=WORKLOADS, default=list(WORKLOADS))
    parser.add_argument("--tools", nargs="+", choices=TOOLS, default=list(TOOLS))
    parser.add_argument("--conditions", nargs="+", choices=("quiet", "hog"), default=["quiet", "hog"])
    parser.add_argument("--scale", type=float, default=1.0, help="multiplies the number of trials")
    parser.add_argument("--trials", type=Path, help="a file to add the trials to; the table covers all of it")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as root:
        record = options.trials or Path(root, "trials.jsonl")
        with record.open("a", buffering=1) as file:
            for name in options.workloads:
                for condition in options.conditions:
                    for trial in run_trials(
                        WORKLOADS[name], condition, options.tools, options.scale, Path(root)
                    ):
                        print(
                            *(f"{v:.4f}" if isinstance(v, float) else v for v in trial.values()),
                            file=sys.stderr,
                        )
                        file.write(json.dumps(trial) + "\n")
        print(table.render([json.loads(line) for line in record.read_text().splitlines()]))


if __name__ == "__main__":
    main()
