import pytest

from workers.formats.registry import FORMATS
from workers.measure.suite.command_line import CommandLine
from workers.measure.suite.tools import TOOLS


def words(format_name, run, flags=("FLAG",)):
    script, env = CommandLine(run, TOOLS[format_name]).render(flags, "/o")
    return " ".join(script.split()), env


def test_every_format_has_a_tool():
    assert set(TOOLS) == set(FORMATS)


@pytest.mark.parametrize(
    ("format_name", "run", "expected"),
    [
        ("go", "cd a && go test -bench 'A|B' | tee {out}", "cd a && go test -bench 'A|B' FLAG | tee /o"),
        ("go", "go test -bench . >'{out}' 2>&1 # go test", "go test -bench . >/o 2>&1 FLAG # go test"),
        ("go", "(cd $(dirname a/b); go test)", "{ (cd $(dirname a/b); go test FLAG ) } >/o"),
        ("go", "make ARGS {filter} OUT={out}", "make ARGS FLAG OUT=/o"),
        ("criterion", "cargo bench --bench b", "{ cargo bench --bench b -- FLAG } >/o"),
        ("criterion", "cargo bench --bench b -- -n", "{ cargo bench --bench b -- -n FLAG } >/o"),
    ],
)
def test_flags_follow_the_tool_wherever_it_stands(format_name, run, expected):
    assert words(format_name, run) == (expected, {})


def test_a_tool_out_of_sight_gets_its_flags_as_variables():
    found = words("google-benchmark", "make bench OUT={out}", ["--benchmark_filter=a=b"])
    assert found == ("make bench OUT=/o", {"BENCHMARK_FILTER": "a=b"})


def test_a_name_stays_one_word_and_is_no_placeholder():
    assert words("csv", "./b {filter} >{out}", ["$(x) {out}"])[0] == "./b '$(x) {out}' >/o"


def test_the_commands_own_choice_of_time_stands():
    assert CommandLine("go test -bench . -benchtime 2s", TOOLS["go"]).pace(0.1) == ["-test.run=^$"]
    assert CommandLine("hyperfine -r5 ls", TOOLS["hyperfine"]).pace(0.1) == []


@pytest.mark.parametrize(
    ("format_name", "run", "patterns", "expected"),
    [
        ("pytest-benchmark", "pytest {filter}", ["*copy*", "test_sort(n=8)"], ["-k", "copy or test_sort"]),
        ("pytest-benchmark", "pytest x", ["*copy*", "*size=8*"], []),
        ("pytest-benchmark", "pytest -k quick", ["*copy*"], []),
        ("go", "go test -bench=.", ["Be/4*"], ["-test.bench=^([bB][eE])"]),
        ("go", "go test -bench .", ["*Sum*"], []),
        ("go", "go test -bench Quick", ["Be*"], []),
    ],
)
def test_a_first_run_is_narrowed_only_where_no_row_is_lost_or_gained(format_name, run, patterns, expected):
    assert CommandLine(run, TOOLS[format_name]).search(patterns) == expected
