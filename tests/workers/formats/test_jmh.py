from tests.workers.formats.reading import parsed


def test_forks_modes_and_units():
    modes = {
        "thrpt": {"scoreUnit": "ops/ms", "rawData": [[1, 2], [3]]},
        "avgt": {"scoreUnit": "us/op", "rawData": [[4]]},
        "sample": {"scoreUnit": "ns/op", "rawDataHistogram": [[[[10, 3], [30, 1]]]]},
    }
    common = {
        "benchmark": "a.B.c",
        "params": {"n": "1"},
        "secondaryMetrics": {"·gc.alloc.rate.norm": {"score": 16}},
    }
    found = parsed(
        [common | {"mode": mode, "primaryMetric": metric} for mode, metric in modes.items()], "jmh"
    )
    assert [(item.metric, item.unit, item.higher_is_better, item.processes) for item in found] == [
        ("throughput", "ops/s", True, ((1000, 2000), (3000,))),
        ("time", "ns", False, ((4000,),)),
        ("sampled time", "ns", False, ((15,),)),
    ]
    assert (found[0].params, found[0].memory.allocated_bytes) == ({"n": "1"}, 16)
