"""benchbot itself, through its command line."""

import json
import os
import subprocess
import sys

from benchmarks.calibration.outcome import Outcome


def benchbot(repository, head, scratch):
    workload, out = repository.workload, scratch / "out"
    command = [
        sys.executable,
        "-m",
        "app.cli.main",
        "compare",
        *([workload.snippet_path] if workload.snippet else []),
    ]
    command += ["--repo", repository.path, "--base", repository.main, "--head", head, "--out", out]
    env = {**os.environ, "BENCHBOT_DATA_DIR": str(repository.path.parent / "data")}
    finished = subprocess.run(command, env=env, capture_output=True, text=True)
    assert finished.returncode == 0, finished.stdout + finished.stderr
    results = json.loads((out / "results.json").read_text())
    (row,) = results["rows"]
    return Outcome(row["verdict"], row["ratio"], results["seconds"]["measure"], row["low"], row["high"])
