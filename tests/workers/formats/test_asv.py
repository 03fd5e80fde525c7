import math

from tests.workers.formats.reading import outline, parsed


def test_version_2_with_its_index():
    results = {
        "b.time_sum": [[2, None, math.nan], [["'a'", "'b'", "'c'"]], [[1, 3], None, None]],
        "b.track_rate": [[5], []],
    }
    document = {"commit_hash": "1", "result_columns": ["result", "params", "samples"], "results": results}
    index = {"b.time_sum": {"param_names": ["kind"], "unit": "seconds"}, "b.track_rate": {"unit": "rows/s"}}
    found = parsed(document, "asv", benchmarks=index)
    assert outline(found) == [
        ("b.time_sum", {"kind": "a"}, ((1e9, 3e9),)),
        ("b.time_sum", {"kind": "b"}, "failed"),
        ("b.time_sum", {"kind": "c"}, "skipped"),
        ("b.track_rate", {}, ((5,),)),
    ]
    assert found[3].higher_is_better


def test_version_1_takes_units_from_names():
    results = {"time_a.mem_b": 344, "a.TimeSum": {"params": [["1"]], "result": [2]}, "a.time_c": None}
    found = parsed({"commit_hash": "1", "results": results}, "asv")
    assert [(item.params, item.unit, item.problem or item.means) for item in found] == [
        ({}, "B", (344,)),
        ({"param1": "1"}, "ns", (2e9,)),
        ({}, "ns", "failed"),
    ]
