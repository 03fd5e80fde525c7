import json
import shlex
import signal

import pytest

from tests.app.cli.command_line import run, start
from tests.repos import Repo

SNIPPET = "from app import work\n\ndef bench_work():\n    return work()\n"
LIBRARY = "def work():\n    sum(range({}))\n    return 1\n"


@pytest.fixture
def repo(tmp_path):
    return Repo(tmp_path / "repo", {"app/__init__.py": LIBRARY.format(20_000)})


@pytest.fixture
def compare(tmp_path):
    return lambda *arguments, cwd: run("compare", *arguments, cwd=cwd, BENCHBOT_DATA_DIR=tmp_path / "data")


def results_in(folder):
    return json.loads((folder / "results.json").read_text())


def test_the_working_tree_against_main_and_then_the_line_that_repeats_it(repo, compare, tmp_path):
    repo.write({"app/__init__.py": LIBRARY.format(200), "bench.py": SNIPPET})
    status = repo.git("status", "--porcelain")
    done = compare("../bench.py", "-budget", "10", "--out", tmp_path / "out", cwd=repo.path / "app")
    assert done.returncode == 0, done.stdout + done.stderr
    assert "faster" in done.stdout and "measure" in done.stderr
    assert "Measuring PR (the working tree) against Main" in done.stderr
    (row,) = results_in(tmp_path / "out")["rows"]
    assert (row["name"], row["arm"], row["verdict"]) == ("work", "PR", "faster")
    assert {"report.md", "report.html", "snippet.py"} <= {path.name for path in (tmp_path / "out").iterdir()}
    assert repo.git("status", "--porcelain") == status

    _, _, snippet, *flags = shlex.split((tmp_path / "out" / "reproduce.sh").read_text())
    again = compare(snippet, *flags, "--repo", repo.path, "--out", "../again", cwd=tmp_path / "out")
    assert again.returncode == 0, again.stdout + again.stderr
    assert results_in(tmp_path / "again")["arms"] == results_in(tmp_path / "out")["arms"]


def test_a_snippet_alone_with_no_sandbox(compare, tmp_path):
    (tmp_path / "bench.py").write_text("def bench_sum():\n    return sum(range(100))\n")
    done = compare("bench.py", "--no-sandbox", "-budget=2", "--out=out", cwd=tmp_path)
    assert done.returncode == 0, done.stdout + done.stderr
    assert "without a sandbox" in done.stderr
    assert [row["verdict"] for row in results_in(tmp_path / "out")["rows"]] == [None]


def test_a_job_that_fails_says_why_and_exits_1(compare, tmp_path):
    (tmp_path / "bench.py").write_text("from nowhere_to_be_found import a\ndef bench_a(): a()\n")
    done = compare("bench.py", cwd=tmp_path)
    assert done.returncode == 1
    assert "nowhere_to_be_found" in done.stdout


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        (["-treshold", "2"], 2, "Corrected flags: -threshold 2"),
        (["--wibble"], 2, "no option -wibble"),
        (["--bsae", "main"], 2, "no option --bsae. Did you mean --base?"),
        (["--no-sandbx"], 2, "Did you mean --no-sandbox?"),
        (["bench.py", "HEAD~1"], 2, "HEAD~1 is one word too many"),
        (["main"], 1, "main is a commit, not a snippet file"),
        (["missing.py"], 1, "Cannot read missing.py"),
        ([], 1, "Nothing to run"),
    ],
)
def test_mistakes_stop_it_before_any_job(repo, compare, arguments, status, message):
    done = compare(*arguments, cwd=repo.path)
    assert (done.returncode, done.stdout) == (status, "")
    assert message in done.stderr


def test_ctrl_c_stops_cleanly(tmp_path):
    (tmp_path / "bench.py").write_text("import time\ndef bench_forever():\n    time.sleep(600)\n")
    with start("compare", "bench.py", cwd=tmp_path, BENCHBOT_DATA_DIR=tmp_path / "data") as process:
        assert any(line.startswith("measure") for line in process.stderr)
        process.send_signal(signal.SIGINT)
        assert process.wait(60) == 130
        assert process.stderr.read().splitlines()[-1] == "Stopped."
    assert [*tmp_path.glob("data/compare/jobs/*"), *tmp_path.glob("data/compare/runs/*")] == []
