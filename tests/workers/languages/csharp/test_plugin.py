"""Whole jobs on the installed runtimes."""

import re

import pytest

from templates.report import render_report
from workers.model.errors import JobError
from workers.model.spec import ArmSpec

pytestmark = pytest.mark.needs("dotnet", "bwrap")


def test_runtimes_with_allocation_and_the_final_tier_in_the_disassembly(job, tmp_path):
    monikers = ("net8.0", "net9.0", "net10.0")
    arms = tuple(ArmSpec(name=name, runtime=name, env={"DOTNET_JitDisasm": "Fill"}) for name in monikers)
    results = job(
        """
        using BenchmarkDotNet.Jobs;
        [MemoryDiagnoser, HideColumns("Error"), ShortRunJob, SimpleJob(RuntimeMoniker.Net90)]
        public class Bench {
            [Benchmark(OperationsPerInvoke = 2), BenchmarkCategory("wanted")]
        #if NET9_0_OR_GREATER
            public byte[] Fill() => new byte[200];
        #else
            public byte[] Fill() => new byte[104];
        #endif
            [Benchmark] public void Skipped() { }
        }""",
        arms,
        filters=("wanted",),
    )
    assert results.failure is None
    assert [re.match(r"\.NET (\d+)\.\S+ \w+ RyuJIT \w", arm.toolchain)[1] for arm in results.arms] == [
        "8",
        "9",
        "10",
    ]
    for row in results.rows:
        assert (round(row.base_memory.allocated_bytes), round(row.memory.allocated_bytes)) == (64, 112)
    assert [(row.name, row.arm) for row in results.rows] == [("Fill", "net9.0"), ("Fill", "net10.0")]
    assert results.hide_columns == ("Error",)
    for name in monikers:
        listing = (tmp_path / "out/disassembly" / name / "Fill.asm").read_text()
        assert re.findall(r"; Assembly listing for method Bench:Fill.*", listing)[-1].endswith("(Tier1)")
    report = render_report(results, link=None, limit=60_000)
    assert "Alloc Ratio" in report and "`[ShortRunJob]`" in report and "disassembly/" in report


def test_clean_up_runs_and_an_exception_points_at_its_line(job, tmp_path):
    results = job("""[DisassemblyDiagnoser] public class Bench {
        [GlobalCleanup] public void Close() => throw new IOException("still open");
        [Benchmark] public int Works() => 1;
        [Benchmark] public int Fails() => throw new FormatException("bad digit");
        }""")
    works, fails = results.rows
    assert works.value > 0 and "FormatException: bad digit" in fails.problem
    assert "snippet.cs:line 5" in (tmp_path / "out/logs/job.log").read_text()
    assert "IOException: still open" in render_report(results, link=None, limit=60_000)
    listing = (tmp_path / "out/disassembly/Installed/Works.asm").read_text()
    assert "Bench:Works" in listing and "Benchbot" not in listing


def test_a_compile_error_quotes_the_snippets_own_line(build):
    with pytest.raises(JobError, match="The snippet does not compile") as raised:
        build("class Bench {\n[Benchmark] public int A() => missing;\n}")
    assert raised.value.excerpt.startswith("snippet.cs(3,31): error CS0103")
    assert "public int A() => missing;" in raised.value.excerpt


def test_unsupported_api_is_named(build):
    with pytest.raises(JobError) as raised:
        build("""using BenchmarkDotNet.Toolchains.InProcess;
            [ThreadingDiagnoser, GcServer(true)] class Bench { [Benchmark] public void A() { } }
            class Mine : ManualConfig { }""")
    named = ("[ThreadingDiagnoser]", "[GcServer]", "ManualConfig", 'format = "benchmarkdotnet"')
    assert all(name in raised.value.message for name in named), raised.value.message


def test_a_runtime_that_is_not_installed_lists_those_that_are(build):
    with pytest.raises(JobError, match=r"no \.NET runtime net6\.0\. It has: net8\.0, net9\.0, net10\.0"):
        build("", "net6.0")


def test_with_one_arm_methods_are_compared_with_their_baseline(job):
    results = job("""class Sums {
        [Params(1, 2)] public int Size;
        [Benchmark] public int Other() => Size;
        [Benchmark(Baseline = true)] public int Usual() => Size;
        }""")
    assert [(row.name, row.params, row.against) for row in results.rows] == [
        ("Sums", {"Size": size, "Method": "Other"}, ("Method", "Usual")) for size in "12"
    ]
    assert all(row.ratio for row in results.rows)


@pytest.mark.parametrize(("values", "kept"), [("Params(1, 2)", True), ("ParamsSource(nameof(Sizes))", False)])
def test_a_listing_is_kept_unless_code_computes_its_values(build, values, kept):
    code = f"""class Bench {{
        public static int[] Sizes => [1, 2];
        [{values}] public int Size;
        [Benchmark] public int Twice() => 2 * Size;
        }}"""
    first, second = build(code), build(code)
    assert (second.functions, second.toolchain) == (first.functions, first.toolchain)
    assert (first.folder / "listing.json").exists()
    assert (second.folder / "listing.json").exists() != kept
    assert [each.name for each in build(code.replace("Twice", "Double")).functions] == ["Double"]
