from tests.workers.formats.reading import outline, parsed


def read(states, devices):
    return outline(
        parsed(
            {"devices": [], "benchmarks": [{"name": "copy", "devices": devices, "states": states}]}, "nvbench"
        )
    )


def test_cold_gpu_time_by_axis_and_device():
    summaries = [
        {"tag": f"nv/{tag}/mean", "data": [{"name": "value", "value": value}]}
        for tag, value in [("cold/time/cpu", "3"), ("batch/time/gpu", "1"), ("cold/time/gpu", "2")]
    ]
    axes = [{"name": "T", "value": "I8"}]
    states = [
        {"name": "a", "device": 0, "axis_values": axes, "summaries": summaries},
        {"name": "b", "device": 1, "axis_values": axes, "is_skipped": True, "skip_reason": "too big"},
    ]
    assert read(states, [0, 1]) == [
        ("copy", {"T": "I8", "Device": "0"}, ((2e9,),)),
        ("copy", {"T": "I8", "Device": "1"}, "skipped: too big"),
    ]


def test_the_older_schema():
    state = {
        "axis_values": {"T": {"value": "I8"}},
        "summaries": {"Average GPU Time (Cold)": {"value": {"value": "0.5"}}},
    }
    assert read({"T=I8": state}, [0]) == [("copy", {"T": "I8"}, ((5e8,),))]
