import pytest

from workers.measure.stats import Estimate
from workers.measure.verdict import judge, judged, withhold_controls, withhold_drift, withhold_layout
from workers.model.results import Row


def row(ratio, **fields):
    return judged(Row(name="work", arm="PR", **fields), Estimate(ratio, ratio - 0.005, ratio + 0.005), 0.01)


@pytest.mark.parametrize(
    ("estimate", "verdict"),
    [
        (Estimate(1.02, 1.001, 1.04), "slower"),
        (Estimate(0.98, 0.96, 0.999), "faster"),
        (Estimate(1.005, 1.003, 1.007), "same"),
        (Estimate(1.008, 1.003, 1.013), "unsure"),
        (Estimate(1.05, 0.999, 1.1), "unsure"),
        (Estimate(3), "unsure"),
    ],
)
def test_verdicts(estimate, verdict):
    assert judge(estimate, 0.01) == verdict


def test_more_throughput_is_faster():
    assert row(1.5, higher_is_better=True).verdict == "faster"


def test_a_fixed_layout_withholds_only_what_layout_could_explain():
    rows = withhold_layout([row(1.1), row(0.9), row(1.3), row(1.0), row(1.1, metric="allocs")])
    assert [(each.verdict, each.doubt) for each in rows] == [
        ("unsure", "layout"),
        ("unsure", "layout"),
        ("slower", None),
        ("same", None),
        ("slower", None),
    ]


def test_a_control_that_moved_withholds_changes_of_its_size():
    rows, notes = withhold_controls([row(1.016, control=True), row(0.98), row(0.953)])
    assert [each.verdict for each in rows] == ["unsure", "unsure", "faster"]
    assert notes[0].args["percent"] == pytest.approx(2.1)


def test_a_still_control_withholds_nothing():
    rows, notes = withhold_controls([row(1.0, control=True), row(0.98)])
    assert ([each.verdict for each in rows], notes) == (["same", "faster"], [])


def test_a_baseline_that_differs_from_itself_withholds_changes_of_that_size():
    assert withhold_drift(row(1.03), Estimate(1.03, 1.02, 1.04)).doubt == "control"
    assert withhold_drift(row(1.03), Estimate(1.03, 0.99, 1.07)).verdict == "slower"
