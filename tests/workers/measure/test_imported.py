import pytest

from workers.formats.series import series
from workers.measure.imported import Side, compare_files
from workers.model.errors import JobError
from workers.model.spec import Options


def runs(name, mean, unit="ns", **params):
    return series(name, params, unit, [[mean * step] for step in (0.999, 1, 1.001) * 3])


def compared(old, new, **options):
    return compare_files([Side("old", old), Side("new", new)], Options(**options))


def test_separate_processes_give_verdicts_in_the_right_direction():
    found = compared(
        [runs("a", 100), runs("b", 100), runs("c", 100, "ops/s")],
        [runs("a", 110), runs("b", 100), runs("c", 110, "ops/s")],
    )
    assert [(row.verdict, round(row.ratio, 3)) for row in found.rows] == [
        ("slower", 1.1),
        ("same", 1),
        ("faster", 1.1),
    ]
    assert [note.kind for note in found.notes] == ["imported.not_interleaved"]


def test_one_process_gives_a_ratio_and_no_verdict_however_many_samples_it_has():
    old, new = ([series("a", {}, "ns", [[mean, mean + 1] * 500])] for mean in (99.5, 199.5))
    found = compared(old, new)
    [row] = found.rows
    assert (row.ratio, row.low, row.verdict, row.doubt) == (2, None, "unsure", "samples")
    assert [note.kind for note in found.notes] == ["imported.one_process"]


def test_added_removed_and_failed_benchmarks():
    broken = series("broken", {}, "ns", problem="failed: no input")
    rows = compared([runs("gone", 1), runs("broken", 2)], [runs("added", 3), broken]).rows
    assert [(row.name, row.base, row.value, row.verdict, row.problem) for row in rows] == [
        ("added", None, pytest.approx(3), None, "only in new"),
        ("broken", pytest.approx(2), None, None, "new failed: no input"),
        ("gone", pytest.approx(1), None, None, "only in old"),
    ]


def test_a_benchmark_that_two_machines_spell_differently_still_matches():
    old, new = ([series("a", {}, "ns", [[1]], identity=f"a-{procs}")] for procs in (8, 16))
    assert [row.ratio for row in compared(old, new).rows] == [1]


def test_counts_of_zero():
    old, new = (
        [runs(name, count, "allocs/op") for name, count in zip("abc", counts, strict=True)]
        for counts in ((0, 0, 0), (0, 0, 5))
    )
    new[1] = series("b", {}, "allocs/op", [[2], [2]])
    assert [(row.ratio, row.verdict) for row in compared(old, new).rows] == [
        (1, "same"),
        (None, "slower"),
        (None, "unsure"),
    ]


def test_threshold_filter_and_control():
    old, new = (
        [runs("a", 100), runs("b", 100), runs("noop", 100)],
        [runs("a", 103), runs("b", 150), runs("noop", 105)],
    )
    assert [row.verdict for row in compared(old, new, threshold_percent=10).rows] == [
        "same",
        "slower",
        "same",
    ]
    assert [row.name for row in compared(old, new, filters=("N*",)).rows] == ["noop"]
    rows = compared(old, new, controls=("noop",)).rows
    assert [(row.doubt, row.control) for row in rows] == [
        ("control", False),
        (None, False),
        ("control", True),
    ]
    with pytest.raises(JobError, match="-control nope matches no benchmark"):
        compared(old, new, controls=("nope",))


def test_an_axis_is_pivoted_within_one_file_or_each_of_two():
    sweep = [runs("a", 100, T="I32"), runs("a", 150, T="I64"), runs("b", 5)]
    rows = compare_files([Side("only", sweep)], Options(ratio=("t", "i32"))).rows
    assert [(row.params, row.against, row.verdict) for row in rows] == [
        ({"T": "I64"}, ("T", "I32"), "slower"),
        ({}, None, None),
    ]
    rows = compared(sweep, sweep, ratio=("T", "I32")).rows
    assert [(row.arm, row.verdict) for row in rows] == [
        *[("new", "same")] * 3,
        ("old", "slower"),
        ("new", "slower"),
    ]
