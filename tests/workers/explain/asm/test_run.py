import pytest

from templates.report import render_headline, render_report
from tests.workers.explain import planted
from tests.workers.explain.planted import run_change
from workers.model.spec import Snippet

pytestmark = pytest.mark.needs("bwrap", "cc", "objdump")

LIBRARY = {
    "lib.c": planted.stages(planted.C_STAGE, planted.ROUNDS),
    ".benchbot.toml": 'build = "cc -O2 -shared -fPIC lib.c -o libstages.so"\n[asm]\nbinaries = ["*.so"]\n',
}
SLOWER = {"lib.c": planted.stages(planted.C_STAGE, planted.SLOW_ROUNDS)}
SNIPPET = Snippet(language="c", code=planted.C_SNIPPET)


def reply(results):
    return f"{render_headline(results)}\n\n{render_report(results, link=None, limit=60_000)}"


def changed(results):
    assert results.asm, (results.failure, results.notes)
    return [change.name for change in results.asm[0].functions]


@pytest.mark.parametrize(
    "emulate", [None, pytest.param("aarch64", marks=pytest.mark.needs("aarch64-linux-gnu-gcc"))]
)
def test_configured_binaries_need_no_benchmark(tmp_path, emulate):
    results = run_change(tmp_path, LIBRARY, SLOWER, asm=True, site={"emulate": emulate})

    assert changed(results) == ["check"]
    assert not results.rows
    assert reply(results).startswith("**The code differs** in 1 function. Nothing was timed.")
    assert "| `check` in libstages.so |" in reply(results)
    assert ("w0" in (tmp_path / "out/asm.json").read_text()) == bool(emulate)


def test_identical_code_is_said_to_be(tmp_path):
    results = run_change(tmp_path, LIBRARY, {"lib.c": "/* Moved down. */\n" + LIBRARY["lib.c"]}, asm=True)

    assert "**Machine code is identical** on Main and PR, in 3 functions." in reply(results)


@pytest.mark.needs("clang")
def test_two_compilers_are_compared_on_the_snippet_and_not_on_the_driver(tmp_path):
    files = {**LIBRARY, **planted.listed("c", "lib.c")}

    results = run_change(
        tmp_path, files, {}, SNIPPET, runtimes=("gcc", "clang"), asm=True, budget_seconds=0.1
    )

    assert {"parse", "bench_all (timed loop)"} <= set(changed(results))
    assert not any("benchbot" in name for name in changed(results))


@pytest.mark.needs("aarch64-linux-gnu-gcc", "qemu-aarch64")
def test_an_emulated_runner_compares_code_but_does_not_profile(tmp_path):
    how = {"site": {"emulate": "aarch64"}, "budget_seconds": 0.1}

    results = planted.run_planted(tmp_path, "c", asm=True, perf=True, **how)

    assert changed(results) == ["check"]
    assert "it would profile the emulator" in reply(results)


def test_a_failure_costs_the_job_only_when_nothing_else_was_asked_for(tmp_path):
    config = planted.listed("c", "lib.c")[".benchbot.toml"] + '[asm]\nbinaries = ["build/missing"]\n'
    files, cause = LIBRARY | {".benchbot.toml": config}, "build/missing under [asm] binaries matches no file"

    alone = run_change(tmp_path / "alone", files, SLOWER, asm=True)
    beside = run_change(tmp_path / "beside", files, SLOWER, SNIPPET, asm=True, budget_seconds=0.1)

    assert alone.failure.step == "explain"
    assert cause in alone.failure.message
    assert beside.rows[0].ratio
    assert not beside.failure
    assert "`-asm` gave no result: build/missing under" in reply(beside)


def test_an_unused_python_function_changes_no_other(tmp_path):
    source = "class A:\n    def f(self, x):\n        return [y for y in x if y in {'a', 'b', 'c'}]\n"
    after = {"lib.py": f"def unused():\n    pass\n\n\n{source}", "tests/test_lib.py": "def test(): pass"}
    snippet = Snippet(language="python", code="import lib\ndef bench_f(): return lib.A().f('ab')")

    results = run_change(tmp_path, {"lib.py": source}, after, snippet, asm=True, budget_seconds=0.1)

    assert changed(results) == ["unused"]
    assert "| `unused` in lib.py (new) |" in reply(results)
