from tests.workers.formats.reading import outline, parsed


def test_parameters_and_runs_saved_without_samples():
    entries = [
        {
            "fullname": "t.py::test[10]",
            "param": "10",
            "params": {"n": 10},
            "stats": {"rounds": 2, "data": [1, 3]},
        },
        {
            "fullname": "t.py::test[loads]",
            "param": "loads",
            "params": {"function": "UNSERIALIZABLE[<function loads at 0x7f00>]"},
            "stats": {"rounds": 9, "mean": 2},
        },
    ]
    assert outline(parsed({"machine_info": {}, "benchmarks": entries}, "pytest-benchmark")) == [
        ("t.py::test", {"n": "10"}, ((1e9, 3e9),)),
        ("t.py::test", {"id": "loads"}, ((2e9,),)),
    ]
