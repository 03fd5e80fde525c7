from itertools import pairwise

import pytest

from templates.view import numbers


@pytest.mark.parametrize(
    ("arguments", "shown"),
    [
        ((61.53, "ns", 0.208), "61.53 ± 0.21 ns"),
        ((2_500_000, "ns"), "2.500 ms"),
        ((0.3239, "ns"), "0.3239 ns"),
        ((1103.5, "ns", None, 603.5), "1,103.5 ns"),
        ((1272, "B"), "1.24 KB"),
        ((2168, "B"), "2.12 KB"),
        ((24, "B"), "24 B"),
        ((0, "B"), "0 B"),
        ((343.87e6, "B/s"), "343.9 MB/s"),
        ((152.52e6, "ops/s"), "152.5 M ops/s"),
        ((42, ""), "42"),
    ],
)
def test_measurements(arguments, shown):
    assert numbers.measurement(*arguments) == shown


def test_bounds_are_rounded_outwards():
    assert numbers.interval(0.9996, 1.0004) == "0.999–1.001"
    assert numbers.interval(1.219, 1.411) == "1.21–1.42"
    assert numbers.percent(0.0231) == "2.4%"
    assert numbers.percent(0.01) == "1%"


def test_large_powers_of_two_are_written_as_powers():
    values = ["1048576", "1024", "1000", "64", "2^16 = 65536", "01024", "I32"]
    assert list(map(numbers.parameter, values)) == ["2^20", "2^10", "1000", "64", "2^16", "01024", "I32"]


@pytest.mark.parametrize(
    "ordered",
    [["I8", "I16", "I128"], ["-1", "0", "0.25", "0.544", "1", "10"], ["40", "512", "1kB", "2^16", "1MiB"]],
)
def test_natural_order(ordered):
    assert all(numbers.natural(first) < numbers.natural(second) for first, second in pairwise(ordered))
