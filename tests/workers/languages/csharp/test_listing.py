import pytest

from workers.languages.csharp.listing import Method, functions_of, steering_without_effect
from workers.model.errors import JobError


def method(name="Run", owner="Bench", **fields):
    empty = dict.fromkeys(("axes", "categories", "hidden", "disassemble", "steering"), ())
    unset = dict.fromkeys(("description", "problem", "uncompiled"))
    flags = {"timed": True, "baseline": False, "cleans_up": False, "memory": False, "operations": 1}
    return Method(address=(owner, name), space="", owner=owner, name=name, **empty | unset | flags | fields)


def jobs(*runtimes, strategy="Throughput"):
    return [
        method(steering=[{"name": "SimpleJob", "runtime": each, "strategy": strategy} for each in runtimes])
    ]


def test_a_baseline_serves_its_class_or_its_category():
    methods = [
        method("A", baseline=True, categories=["x"]),
        method("B", baseline=True, categories=["y"]),
        method("C", categories=["y"]),
        method("D", "Other", baseline=True),
        method("E", "Other", categories=["x"]),
        method("F", "Third"),
    ]
    expected = ["Bench.A", "Bench.B", "Bench.B", "Other.D", "Other.D", None]
    assert [each.baseline for each in functions_of(methods, [])] == expected


def test_jobs_that_the_arms_fulfil_pass_and_the_rest_get_a_note():
    assert steering_without_effect(jobs("Net80", "Net10_0"), ["net8.0", "net10.0"]) == []
    assert steering_without_effect(jobs("HostProcess"), ["net10.0"]) == ["[SimpleJob]"]


@pytest.mark.parametrize(
    ("methods", "advice"),
    [
        (jobs("Net80", "Net90"), "Add --runtimes net8.0 net9.0"),
        (jobs("NativeAot90"), "RuntimeMoniker.NativeAot90"),
        (jobs("Net48"), "RuntimeMoniker.Net48"),
        (jobs("HostProcess", strategy="ColdStart"), "RunStrategy.ColdStart"),
    ],
)
def test_jobs_that_would_change_the_meaning_are_refused_by_name(methods, advice):
    with pytest.raises(JobError, match=advice):
        steering_without_effect(methods, ["net9.0"])
