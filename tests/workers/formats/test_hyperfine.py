import json
import subprocess

import pytest

from workers.formats.files import read_path


@pytest.mark.needs("hyperfine")
def test_a_real_scan(tmp_path):
    out = tmp_path / "scan.json"
    command = ["hyperfine", "-Ni", "--runs=3", "-L", "n", "0,5", "--export-json", out, "test {n} -lt 3"]
    subprocess.run(command, check=True, capture_output=True)
    passed, failed = read_path(out)
    assert (passed.name, passed.params, failed.name) == ("test {n} -lt 3", {"n": "0"}, passed.name)
    assert passed.processes == tuple(
        (time * 1e9,) for time in json.loads(out.read_text())["results"][0]["times"]
    )
    assert (failed.problem, failed.processes) == ("failed: exit status 1", ())
