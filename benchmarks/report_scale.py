"""Time and peak memory of `benchbot report` as the number of rows grows.

python benchmarks/report_scale.py [ROWS...]
"""

import json
import os
import random
import subprocess
import sys
import tempfile
import time
from pathlib import Path

SIZES = (1_000, 10_000, 30_000, 100_000)
TARGET_ROWS, TARGET_SECONDS, TARGET_MB = 10_000, 3, 300
RUNS_PER_ROW = 5


def cases(rows, slowdown):
    noise = random.Random(slowdown)
    for index in range(rows):
        params = {"size": str(2 ** (index % 20)), "threads": str(index // 20 % 10 + 1)}
        mean = (100 + index % 977) * (slowdown if index % 7 == 0 else 1)
        yield f"kernel_{index // 200}", params, [mean * noise.gauss(1, 0.002) for _ in range(RUNS_PER_ROW)]


def write_csv(file, rows, slowdown):
    """One value a row, so ratios and no intervals."""
    file.write("name,size,threads,value,unit\n")
    for name, params, samples in cases(rows, slowdown):
        file.write(f"{name},{params['size']},{params['threads']},{samples[0]},ns\n")


def write_hyperfine(file, rows, slowdown):
    """Several processes a row, so intervals and verdicts too."""
    file.write('{"results": [')
    for index, (name, params, samples) in enumerate(cases(rows, slowdown)):
        entry = {"command": name, "parameters": params, "times": [sample / 1e3 for sample in samples]}
        file.write("," * bool(index) + json.dumps(entry))
    file.write("]}")


def measure(write, rows):
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        for name, slowdown in (("old", 1.0), ("new", 1.2)):
            with (folder / name).open("w") as file:
                write(file, rows, slowdown)
        command = [sys.executable, "-m", "app.cli.main", "report", folder / "old", folder / "new"]
        started = time.perf_counter()
        process = subprocess.Popen([*command, "--out", folder / "out"], stdout=subprocess.DEVNULL)
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - started
        # Counted and not parsed: a child's peak memory starts from that of its parent.
        with (folder / "out" / "report.md").open() as report:
            written = sum(line.startswith("| kernel") for line in report)
        if status or written != rows:
            sys.exit(f"The report has {written} of {rows} rows, and its wait status is {status}.")
        return seconds, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


def main():
    print("| Input | Rows | Seconds | CPU seconds | Peak MB |\n|---|--:|--:|--:|--:|")
    missed = False
    for name, write in (("CSV", write_csv), ("hyperfine", write_hyperfine)):
        for rows in [int(size) for size in sys.argv[1:]] or SIZES:
            seconds, cpu, megabytes = measure(write, rows)
            print(f"| {name} | {rows:,} | {seconds:.2f} | {cpu:.2f} | {megabytes:.0f} |", flush=True)
            missed |= rows == TARGET_ROWS and (seconds >= TARGET_SECONDS or megabytes >= TARGET_MB)
    if missed:
        sys.exit(f"Missed the target: {TARGET_ROWS:,} rows in {TARGET_SECONDS} s and {TARGET_MB} MB.")


if __name__ == "__main__":
    main()
