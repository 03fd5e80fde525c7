import subprocess
import sys
from pathlib import Path

import pytest

from benchmarks.faults.services import POSTGRES


@pytest.mark.needs("redis-server", str(POSTGRES))
def test_a_short_fault_run_answers_every_command_once():
    arguments = ["--commands=24", "--faults=16", "--runners=2"]
    run = subprocess.run(
        [sys.executable, "-m", "benchmarks.faults", *arguments],
        cwd=Path(__file__).parents[1],
        capture_output=True,
        text=True,
    )
    assert run.returncode == 0, run.stdout + run.stderr
    assert "| server killed |" in run.stdout
