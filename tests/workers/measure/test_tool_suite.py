"""Suites whose tool is a shell script, so that every figure is known."""

import json

import pytest

from tests.workers.measure.suite.jobs import by_name, compare, notes, suite

PRINT = suite("cat rows.csv", "csv")
# Counts its runs in the side's own copy of the tree.
COUNT = "echo >>runs; runs=$(wc -l <runs)"


def table(*rows, header="name,value,unit"):
    return {"rows.csv": "\n".join([header, *rows, ""])}


def test_units_directions_counts_and_rows_that_come_and_go(tmp_path):
    main = table(
        *("parse,2,ms", "copy,100,MB/s", "steady,5,ns", "none,0,allocs/op", "leak,0,allocs/op"),
        *("fixed,4,allocs/op", "old,1,ns", "skipped,1,ns"),
    )
    pr = table(
        *("parse,3000,us", "copy,150,MB/s", "steady,5,ns", "none,0,allocs/op", "leak,2,allocs/op"),
        *("fixed,0,allocs/op", "new,7,ns", "skipped,,ns"),
    )
    results = compare(tmp_path, main, pr, PRINT, budget_seconds=5)
    rows = {row.name: row for row in results.rows}
    assert {name: row.verdict or row.problem for name, row in rows.items()} == {
        "parse": "slower",
        "copy": "faster",
        "steady": "same",
        "none": "same",
        "leak": "slower",
        "fixed": "faster",
        "old": "only in Main",
        "new": "only in PR",
        "skipped": "PR skipped",
    }
    assert (rows["parse"].base, rows["parse"].ratio) == (2e6, pytest.approx(1.5))
    assert (rows["old"].base, rows["old"].value, rows["new"].base, rows["new"].value) == (1, None, None, 7)
    assert (tmp_path / "out/suite/2-PR/result.csv").read_text() == pr["rows.csv"]
    saved = [json.loads(line) for line in (tmp_path / "out/samples.jsonl").read_text().splitlines()]
    assert any(entry.get("control") for entry in saved)


def test_many_samples_from_one_process_are_one_unit(tmp_path):
    main, pr = (table(*[f"parse,{value},ns"] * 500) for value in (100, 200))
    (row,) = compare(tmp_path, main, pr, PRINT, budget_seconds=0.001).rows
    assert (len(row.samples), row.verdict, row.doubt) == (1, "unsure", "samples")


def test_a_filter_keeps_its_controls_and_a_control_that_moves_withholds_verdicts(tmp_path):
    main, pr = table("a,100,ns", "b,100,ns", "c,1,ns"), table("a,105,ns", "b,110,ns", "c,2,ns")
    results = compare(tmp_path, main, pr, PRINT, filters=["A*"], controls=["b"], budget_seconds=5)
    assert [(row.name, row.control, row.doubt) for row in results.rows] == [
        ("a", False, "control"),
        ("b", True, "control"),
    ]


def test_ratio_compares_the_values_of_an_axis_with_no_pull_request(tmp_path):
    rows = table("scan,10,ns,I32", "scan,15,ns,I64", "other,1,ns,", header="name,value,unit,Offset")
    found = by_name(compare(tmp_path, rows, None, PRINT, ratio=("offset", "i32"), budget_seconds=5))
    scan = found["scan I64 ns"]
    assert (scan.against, scan.ratio, scan.verdict) == (("Offset", "I32"), pytest.approx(1.5), "slower")
    assert (len(found), found["other ns"].value, found["other ns"].verdict) == (2, 1, None)


def test_a_benchmark_that_fails_in_a_later_run_gets_no_verdict(tmp_path):
    config = suite(f"{COUNT}; cat rows.csv; [ $runs = 3 ] && [ -e flaky ] && exit 1; echo b,1,ns", "csv")
    found = by_name(compare(tmp_path, table("a,1,ns"), {"flaky": ""}, config, budget_seconds=5))
    assert (found["a ns"].verdict, found["b ns"].verdict) == ("same", None)
    assert found["b ns"].problem == "PR failed: missing from a later run"


def test_out_may_be_a_folder_and_is_never_left_from_an_earlier_run(tmp_path):
    config = suite(
        '[ ! -e "{out}/one.csv" ] && cp rows.csv {out}/one.csv && cp more.csv {out}/two.csv', "csv"
    )
    files = table("a,1,ns") | {"more.csv": "name,value,unit\nb,2,ns\n"}
    assert set(by_name(compare(tmp_path, files, {}, config, attempts=2))) == {"a ns", "b ns"}


def test_the_cap_ends_measuring_with_what_there_is(tmp_path):
    results = compare(tmp_path, table("a,1,ns"), table("a,2,ns"), PRINT, cap=0)
    assert [(row.ratio, row.verdict) for row in results.rows] == [(2, "unsure")]
    assert "suite.out_of_time" in notes(results)


def test_a_tool_that_refuses_the_shorter_runs_is_run_as_written(tmp_path):
    result = json.dumps({"results": [{"command": "true", "times": [0.1]}]})
    files = {"hyperfine": f"[ $# = 1 ] && echo '{result}' >$1"}
    results = compare(tmp_path, files, {}, suite("sh ./hyperfine {out}", "hyperfine"))
    assert list(by_name(results)) == ["true ns"] and "suite.flags_refused" in notes(results)


@pytest.mark.parametrize(
    ("config", "options", "message", "excerpt"),
    [
        (suite("true {out}", "csv"), {}, "measured nothing on PR. It wrote nothing to {out}.", ""),
        (suite("head -1 rows.csv", "csv"), {}, "It reported no benchmarks.", "name,value"),
        (suite("echo broken; exit 3", "csv"), {}, "exited with status 3 on PR.", "broken"),
        (suite("cat rows.csv", "go"), {}, "its format is csv, not go", ""),
        (suite("ln -s /etc/passwd {out}", "csv"), {}, "it is a link", ""),
        (suite("cat rows.csv", "gbench"), {}, "no format called gbench", ""),
        (suite("./bench --only={filter}", "csv"), {}, "a word of its own", ""),
        (PRINT, {"filters": ["typo"]}, "--filter typo matches no benchmark. There are: a, b.", ""),
        (PRINT, {"filters": ["b"]}, "failed or was skipped", "b skipped"),
    ],
)
def test_a_suite_that_measured_nothing_is_a_failure(tmp_path, config, options, message, excerpt):
    failure = compare(tmp_path, table("a,1,ns", "b,,ns"), {}, config, **options).failure
    assert message in failure.message and excerpt in failure.excerpt
