"""Running `benchbot` as a user does, in a process of its own."""

import os
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[3]


def start(*arguments, cwd, **variables):
    environment = {name: value for name, value in os.environ.items() if not name.startswith("BENCHBOT_")}
    # -P keeps a folder called `app` in the measured repository from standing in for benchbot's.
    return subprocess.Popen(
        [sys.executable, "-P", "-m", "app.cli.main", *map(str, arguments)],
        cwd=cwd,
        env=environment | {"PYTHONPATH": str(ROOT)} | {name: str(value) for name, value in variables.items()},
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        encoding="utf-8",
    )


def run(*arguments, stdin="", **how):
    process = start(*arguments, **how)
    output, errors = process.communicate(stdin)
    return subprocess.CompletedProcess(arguments, process.returncode, output, errors)
