from tests.workers.formats.reading import outline, parsed
from workers.model.results import Memory


def read(*entries):
    common = {"Type": "Bench", "Method": "Sum", "Statistics": {"Mean": 7, "OriginalValues": [6, 8]}}
    return parsed(
        {"HostEnvironmentInfo": {}, "Benchmarks": [common | entry for entry in entries]}, "benchmarkdotnet"
    )


def test_results_are_grouped_by_launch():
    measurements = [
        {
            "IterationMode": "Workload",
            "IterationStage": stage,
            "LaunchIndex": launch,
            "Operations": 10,
            "Nanoseconds": time,
        }
        for stage, launch, time in [
            ("Warmup", 1, 900),
            ("Result", 1, 50),
            ("Result", 1, 60),
            ("Result", 2, 70),
        ]
    ]
    memory = {"Gen0Collections": 1, "TotalOperations": 500, "BytesAllocatedPerOperation": 24}
    found = read({"Measurements": measurements, "Parameters": "N=10&Text=a&b", "Memory": memory})
    assert outline(found) == [("Bench.Sum", {"N": "10", "Text": "a&b"}, ((5, 6), (7,)))]
    assert found[0].memory == Memory(allocated_bytes=24, gen0_per_1000=2)


def test_jobs_are_an_axis_and_a_failure_has_no_statistics():
    found = read(
        {"DisplayInfo": "Bench.Sum: Job-QWERTY(Runtime=.NET 8.0) [N=1]"},
        {"DisplayInfo": "Bench.Sum: ShortRun", "Statistics": None},
    )
    assert outline(found) == [
        ("Bench.Sum", {"Job": "Runtime=.NET 8.0"}, ((6, 8),)),
        ("Bench.Sum", {"Job": "ShortRun"}, "failed"),
    ]
