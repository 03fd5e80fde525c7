import json

import pytest

from tests.workers.formats.reading import SAMPLES, outline, parsed


def test_real_output():
    text = (SAMPLES / "google-benchmark.json").read_text()
    found = parsed(text, "google-benchmark")
    assert [(item.name, item.params, item.unit, item.higher_is_better, item.problem) for item in found] == [
        ("BM_fill", {"arg": "64"}, "ns", False, None),
        ("BM_fill", {"arg": "64"}, "B/s", True, None),
        ("BM_fill", {"arg": "4096"}, "ns", False, None),
        ("BM_fill", {"arg": "4096"}, "B/s", True, None),
        ("BM_brief/real_time", {"n": "3"}, "ns", False, None),
        ("BM_broken", {}, "ns", False, "failed: no input"),
    ]
    first, second, mean = (entry["real_time"] * 1000 for entry in json.loads(text)["benchmarks"][:3])
    assert found[0].processes == ((first, second),)
    assert found[0].means == pytest.approx((mean,))
    assert found[0].own_name == "BM_fill/64/repeats:2"


def test_old_aggregates_and_new_skips():
    entries = [
        {"name": "a/1/2/threads:4", "real_time": 3, "time_unit": "ms"},
        {"name": "a/1/2/threads:4_stddev", "real_time": 9, "time_unit": "ms"},
        {"name": "b", "skipped": True, "skip_message": "no GPU"},
    ]
    assert outline(parsed({"context": {}, "benchmarks": entries}, "google-benchmark")) == [
        ("a", {"arg": "1", "arg2": "2", "threads": "4"}, ((3e6,),)),
        ("b", {}, "skipped: no GPU"),
    ]
