"""The examples, run by the commands in their own READMEs."""

import json
import os
import re
import shutil
import subprocess
import sys

import pytest

from tests.app.cli.command_line import ROOT


def follow_readme(name, tmp_path):
    """The results and the reply of each comparison."""
    folder = shutil.copytree(ROOT / "examples" / name, tmp_path / name)
    script = re.search(r"```sh\n(.*?)```", (folder / "README.md").read_text(), re.DOTALL)[1]
    script = re.sub(r"(?m)^benchbot compare .*", r'\g<0> --out "../out$((runs += 1))"', script)
    identity = {
        f"GIT_{role}_{part}": "tests" for role in ("AUTHOR", "COMMITTER") for part in ("NAME", "EMAIL")
    }
    env = os.environ | identity | {"PYTHONPATH": str(ROOT), "BENCHBOT_DATA_DIR": str(tmp_path / "data")}
    command = f'benchbot() {{ "{sys.executable}" -P -m app.cli.main "$@"; }}\n{script}'
    done = subprocess.run(["sh", "-ec", command], cwd=folder, env=env, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return [
        (json.loads((out / "results.json").read_text()), (out / "report.md").read_text())
        for out in sorted(tmp_path.glob("out*"))
    ]


def test_reflect_padding_is_identical_for_valid_pads_and_names_the_first_other_case(tmp_path):
    (valid, _), (everything, reply) = follow_readme("reflect-padding", tmp_path)
    largest = max(valid["checks"], key=lambda check: check["cases"])
    assert (largest["cases"], largest["differing"], largest["unchecked"]) == (2080, 0, 0)
    assert [row["outputs"] for row in valid["rows"]] == ["same"]
    check = max(everything["checks"], key=lambda check: check["cases"])
    assert check["differing"] == sum(pad >= size for size in range(4, 65) for pad in range(65))
    assert check["first"][0]["params"] == {"size": "4", "pad": "4"}
    assert "size=4, pad=4" in reply


@pytest.mark.needs("cmake", "c++", "bwrap")
def test_a_cmake_project_gets_a_verdict_from_the_config_that_init_writes(tmp_path):
    ((results, _),) = follow_readme("google-benchmark", tmp_path)
    rows = {(row["name"], row["params"]["bytes"]): row for row in results["rows"]}
    assert set(rows) == {(name, size) for name in ("BM_lines", "BM_words") for size in ("1024", "65536")}
    assert rows["BM_lines", "1024"]["verdict"] == rows["BM_lines", "65536"]["verdict"] == "faster"
    assert "measure.layout_varied" in [note["kind"] for note in results["notes"]]
