from tests.workers.formats.reading import parsed


def test_each_run_is_a_process_and_calibration_is_none():
    runs = [{"warmups": [[1, 9]]}, {"values": [1, 2], "warmups": [[1, 9]]}, {"values": [3]}]
    benchmarks = [{"runs": runs}, {"metadata": {"name": "heap", "unit": "byte"}, "runs": runs}]
    found = parsed({"version": "1.0", "metadata": {"name": "loop"}, "benchmarks": benchmarks}, "pyperf")
    assert [(item.name, item.unit, item.processes) for item in found] == [
        ("loop", "ns", ((1e9, 2e9), (3e9,))),
        ("heap", "B", ((1, 2), (3,))),
    ]
