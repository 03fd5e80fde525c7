import json

import pytest

from tests.workers.formats.reading import SAMPLES, outline, parsed
from workers.formats.series import FormatError

REAL = (SAMPLES / "go.txt").read_text()


def test_real_output():
    found = parsed(REAL, "go")
    assert outline(item for item in found if item.metric == "time") == [
        ("BenchmarkRepeat", {"n": "8"}, ((60.21, 25.91),)),
        ("BenchmarkRepeat", {"n": "1024"}, ((679.6, 180.9),)),
        ("BenchmarkChatty", {}, ((120.3, 125.2),)),
        ("BenchmarkSkips", {}, "skipped"),
        ("BenchmarkFails/big", {}, "failed"),
    ]
    assert [(item.metric, item.unit, item.higher_is_better) for item in found[1:4]] == [
        ("throughput", "B/s", True),
        ("allocated", "B", False),
        ("allocs", "allocs/op", False),
    ]


def test_json_events_read_like_the_text():
    events = [{"Action": "output", "Output": REAL[start : start + 50]} for start in range(0, len(REAL), 50)]
    assert parsed("\n".join(map(json.dumps, events)), "go") == parsed(REAL, "go")


def test_appended_runs_are_separate_processes():
    assert parsed(REAL * 2, "go")[0].processes == ((60.21, 25.91), (60.21, 25.91))


def test_a_result_after_the_benchmarks_own_printing():
    assert outline(parsed("goos: linux\nBenchmarkA-2\thello\n  10\t5 ns/op\n", "go")) == [
        ("BenchmarkA", {}, ((5,),))
    ]


def test_custom_metrics_stay_apart_from_time():
    found = parsed("Unit score better=higher\nBenchmarkA 10 5 ns/op 2 ms 9 score\n", "go")
    assert [(item.metric, item.higher_is_better, item.means) for item in found] == [
        ("time", False, (5,)),
        ("ms", False, (2e6,)),
        ("score", True, (9,)),
    ]


def test_packages_and_names_that_end_in_a_number_are_kept_apart():
    text = (
        "pkg: a\nBenchmarkA/len-1 1 5 ns/op\nBenchmarkA/len-2 1 6 ns/op\npkg: b\nBenchmarkA/len-2 1 7 ns/op\n"
    )
    found = parsed(text, "go")
    assert [(item.name[-1], item.params["pkg"]) for item in found] == [("1", "a"), ("2", "a"), ("2", "b")]
    assert parsed("pkg: b\nBenchmarkA/len-2 1 7 ns/op\n", "go")[0].key == found[2].key


@pytest.mark.parametrize(
    "last", ["Ben", "BenchmarkB", "BenchmarkB 10 5 ns/op", "BenchmarkB 10 5.", "BenchmarkB 10 5.5 ns/"]
)
def test_a_last_line_that_is_cut_short(last):
    with pytest.raises(FormatError, match="cut short in line 2"):
        parsed(f"BenchmarkA 10 5 ns/op 8 B/op\n{last}", "go")
