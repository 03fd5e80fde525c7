"""Whole jobs, on a repository whose build provides LLVM 14 on Main and LLVM 19 on the PR."""

import pytest

from tests.workers.measure.suite.jobs import compare
from workers.model.costmodel import Matrix

pytestmark = pytest.mark.needs("llc-14", "llc-19", "llc")

CONFIG = """
build = "mkdir bin && for tool in opt llc; do ln -s $(command -v $tool-$(cat version)) bin/$tool; done"
[costmodel]
bin = "bin"
"""
OLD, NEW = {"version": "14"}, {"version": "19"}


def test_each_side_runs_its_own_tools(tmp_path):
    filters = [
        "aarch64/fp/fadd/variables/*",
        "aarch64/int/sdiv/*/v*i32",
        "aarch64/int/add/splat/*",
        "x86*/int/add/*/i32",
    ]
    results = compare(tmp_path, OLD, NEW, CONFIG, costmodel=True, filters=filters)
    summary = results.costmodel
    assert [version[:7] for version in summary.versions] == ["LLVM 14", "LLVM 19"] and not summary.same_tools
    assert {counts.configuration for counts in summary.counts} == {"aarch64", "x86-64-avx512"}
    cells = Matrix.model_validate_json((tmp_path / "out/costmodel/aarch64.json").read_text()).cells
    pairs = [(base.difference, (pr or base).difference) for base, pr in (cell.readings for cell in cells)]
    gains = [abs(base) - abs(pr) for base, pr in pairs if None not in (base, pr)]
    counts = summary.counts[1]
    assert counts.more_accurate == sum(gain > 0 for gain in gains) > 0
    assert counts.less_accurate == sum(gain < 0 for gain in gains) > 0
    assert counts.newly_supported == 4, "LLVM 14 cannot add bfloat"
    worst = summary.worst[0]
    assert abs(worst.base[0] - worst.base[1]) - abs(worst.value[0] - worst.value[1]) == min(gains)


def test_a_cell_that_no_longer_compiles_is_the_worst(tmp_path):
    filters = ["aarch64/fp/fadd/variables/*f16"]
    summary = compare(tmp_path, NEW, OLD, CONFIG, costmodel=True, filters=filters).costmodel
    assert (summary.counts[1].newly_unsupported, summary.worst[0].value) == (4, None)


def test_with_no_pull_request_the_installed_tools_are_used(tmp_path):
    summary = compare(tmp_path, OLD, None, "", costmodel=True, filters=["aarch64/int/sdiv/*"]).costmodel
    (counts,), (worst,) = summary.counts, summary.worst
    assert 0 < counts.exact < counts.cells and worst.base is None and not summary.same_tools


@pytest.mark.parametrize(
    ("config", "pattern", "message"),
    [('[costmodel]\nbin = "none"', "add", "opt cannot be run on Main"), ("", "typo", "matches no cell")],
)
def test_mistakes_are_named(tmp_path, config, pattern, message):
    assert message in compare(tmp_path, OLD, NEW, config, costmodel=True, filters=[pattern]).failure.message
