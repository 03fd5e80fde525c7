import json
from pathlib import Path

import pytest
from typer.testing import CliRunner

from app.cli.main import cli

SWEEP = "name,Offset,Elements,value,unit\n" + "".join(
    f"scan,{offset},{size},{value},us\n"
    for size, narrow, wide in ((65536, 10, 12), (268435456, 1000, 1500))
    for offset, value in (("I32", narrow), ("I64", wide))
)


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("sweep.csv").write_text(SWEEP)
    Path("empty.csv").touch()
    Path("header.csv").write_text("name,value,unit\n")
    for side, mean in (("old", 100), ("new", 120)):
        Path(side).mkdir()
        for run in range(5):
            Path(f"{side}/{run}.csv").write_text(f"name,value,unit\nparse,{mean + run / 10},ns\n")


def report(line):
    return CliRunner().invoke(cli, ["report", *line.split()])


@pytest.mark.parametrize(
    "line", ["sweep.csv -ratio Offset=I32 --out out", "--out out -ratio Offset=I32 sweep.csv"]
)
def test_one_file_pivoted(line):
    run = report(line)
    assert run.exit_code == 0
    assert "Worst 1.50x (scan, Elements=2^28)" in run.output
    assert "cannot support a verdict" in run.output
    assert [row["ratio"] for row in json.loads(Path("out/results.json").read_text())["rows"]] == [1.2, 1.5]
    assert "| scan | 2^16 | 10.00 µs | 12.00 µs | 1.20 | too few samples |" in Path(
        "out/report.md"
    ).read_text("utf-8")
    assert Path("out/report.html").exists()


def test_folders_of_runs_give_a_verdict():
    assert report("old new").output.startswith("new is slower than old: 1.20x (parse).")
    assert report("old new -threshold 30").output.startswith("No change for new against old (within 30%).")


@pytest.mark.parametrize(
    ("line", "status", "message"),
    [
        ("missing.csv", 1, "Cannot read missing.csv: No such file"),
        ("sweep.csv empty.csv", 1, "Cannot read empty.csv: it is empty."),
        ("header.csv", 1, "Cannot report on header.csv: it holds no measurements."),
        ("sweep.csv old", 1, "no benchmark in common: sweep.csv has scan, and old has parse."),
        ("sweep.csv -ratio Size=1", 1, "the parameters are: Offset, Elements."),
        ("sweep.csv --filter sort", 1, "--filter sort matches no benchmark"),
        ("sweep.csv -perf", 2, "-perf has no meaning for files"),
        ("sweep.csv -threshold much", 2, "much"),
        ("old old new", 2, "Give one result file or two"),
    ],
)
def test_mistakes_are_explained_and_write_nothing(line, status, message):
    run = report(f"{line} --out out")
    assert (run.exit_code, Path("out").exists()) == (status, False)
    assert message in run.output


def test_an_input_is_never_overwritten():
    Path("results.json").write_text(rows := '[{"name": "a", "value": 1, "unit": "s"}]')
    assert report("results.json --out .").exit_code == 2
    assert Path("results.json").read_text() == rows
