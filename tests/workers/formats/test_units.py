import pytest

from workers.formats.units import parse_unit


@pytest.mark.parametrize(
    ("written", "meaning"),
    [
        ("µs", ("time", "ns", 1e3, False)),
        ("ns/iter", ("time", "ns", 1, False)),
        ("ops/ms", ("throughput", "ops/s", 1e3, True)),
        ("requests per second", ("throughput", "requests/s", 1, True)),
        ("MB/s", ("throughput", "B/s", 1e6, True)),
        ("GiB/s", ("throughput", "B/s", 2**30, True)),
        ("fps", ("throughput", "fps", 1, True)),
        ("KB", ("memory", "B", 1024, False)),
        ("B/op", ("allocated", "B", 1, False)),
        ("cycles", ("cycles", "cycles", 1, False)),
        ("", ("value", "", 1, False)),
    ],
)
def test_units(written, meaning):
    assert parse_unit(written) == meaning
