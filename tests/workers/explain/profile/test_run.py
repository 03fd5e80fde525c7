import os
import re

import pytest

from templates.report import render_report
from tests.workers.explain import planted
from tests.workers.explain.planted import run_change, run_planted
from workers.model.explain import PROFILE_FILE, ProfileData
from workers.model.spec import Snippet

pytestmark = pytest.mark.needs("bwrap", "perf", "cc")


def profiles(folder):
    return ProfileData.model_validate_json((folder / "out" / PROFILE_FILE).read_bytes()).benchmarks[0]


def first_named(results):
    found = re.search(r"`(.*)` takes .* \*\*more\*\*", render_report(results, link=None, limit=60_000))
    assert found, (results.perf, results.notes, results.failure)
    return found[1]


@pytest.mark.parametrize(
    ("language", "function", "root", "instruction"),
    [
        ("c", "check", "bench_all", "imul"),
        pytest.param("cpp", "check(unsigned int)", "bench_all", "imul", marks=pytest.mark.needs("c++")),
        pytest.param("rust", "stages::check", "bench_all", "imul", marks=pytest.mark.needs("cargo", "rustc")),
        ("python", "check (stages.py)", "bench_all", "x * 31"),
        pytest.param("csharp", "Stages.check", "Bench.all", "imul", marks=pytest.mark.needs("dotnet")),
    ],
)
def test_a_planted_slowdown_is_named_first(tmp_path, language, function, root, instruction):
    results = run_planted(tmp_path, language, perf=True, asm=True)

    assert first_named(results) == function
    assert "parse" in results.perf[0].hottest[0][0]
    for profile in profiles(tmp_path):
        assert {stack[0] for stack, _ in profile.stacks} == {root}
        assert not any("benchbot" in frame.lower() for stack, _ in profile.stacks for frame in stack)
        assert profile.counters["task-clock"] > 0
        folded = (tmp_path / "out" / profile.folded_file).read_text().splitlines()
        assert sum(int(line.split()[-1]) for line in folded) == sum(count for _, count in profile.stacks)
    hot = next(code for code in profiles(tmp_path)[1].hot_code if code.function == function)
    assert any(instruction in text for _, text in hot.lines)
    assert sum(count for count, _ in hot.lines) > 0
    assert ["check" in change.name for change in results.asm[0].functions] == [True]


def test_a_command_suite_is_profiled_with_the_events_asked_for(tmp_path):
    main = "unsigned x = 3; int main(void) { for (int n = 0; n < 8000; n++) x = emit(check(parse(x))); }"
    config = 'build = "cc -O2 tool.c -o tool"\n[suites.tool]\nrun = "./tool"\n'
    before = {"tool.c": planted.stages(planted.C_STAGE, planted.ROUNDS) + main, ".benchbot.toml": config}
    after = {"tool.c": planted.stages(planted.C_STAGE, planted.SLOW_ROUNDS | {"check": 6000}) + main}

    events = ("minor-faults", "no-such-event", "./program.o")
    results = run_change(tmp_path, before, after, perf=True, perf_events=events, asm=True)

    assert first_named(results) == "check"
    counters = profiles(tmp_path)[1].counters
    assert counters["minor-faults"] > 0
    assert counters["no-such-event"] is counters["./program.o"] is None
    assert "cannot count `no-such-event, ./program.o`" in render_report(results, link=None, limit=60_000)
    assert [(change.name, change.file) for change in results.asm[0].functions] == [("check", "tool")]


def test_set_up_stays_out_and_sleep_is_not_blamed_on_code(tmp_path):
    code = """
        unsigned parse(unsigned), check(unsigned), emit(unsigned);
        static volatile unsigned seed;
        void setup(void) { for (int n = 0; n < 50000; n++) seed = emit(seed); }
        unsigned bench_all(void) { return check(parse(seed)); }
    """
    rest = planted.stages(planted.C_STAGE, {"parse": 100_000, "emit": 300})
    before = {"s.c": rest + "unsigned check(unsigned x) { return x; }", **planted.listed("c", "s.c")}
    after = {"s.c": rest + "int usleep(unsigned); unsigned check(unsigned x) { usleep(2000); return x; }"}

    results = run_change(tmp_path, before, after, Snippet(language="c", code=code), perf=True)

    assert first_named(results) == "[asleep]"
    assert not any("emit" in stack for profile in profiles(tmp_path) for stack, _ in profile.stacks)


def test_a_runner_that_does_not_allow_profiling_says_what_to_enable(tmp_path):
    results = run_planted(tmp_path, "python", perf=True, site={"allow_profiling": False}, budget_seconds=0.1)

    assert results.rows
    assert not results.perf
    assert "`--allow-profiling`" in render_report(results, link=None, limit=60_000)


def test_a_refused_profiler_keeps_the_table_and_says_what_to_enable(tmp_path, monkeypatch):
    refusing = tmp_path / "tools/perf"
    refusing.parent.mkdir()
    refusing.write_text("#!/bin/sh\necho 'Access to performance monitoring is limited.' >&2\nexit 255\n")
    refusing.chmod(0o755)
    monkeypatch.setenv("PATH", str(refusing.parent), prepend=os.pathsep)

    results = run_planted(tmp_path, "c", perf=True, asm=True, budget_seconds=0.1)

    assert results.rows and results.asm and not results.failure
    assert "`-perf` gave no result: perf could not attach" in render_report(results, link=None, limit=60_000)
    assert "monitoring is limited" in (tmp_path / "out/logs/job.log").read_text()
