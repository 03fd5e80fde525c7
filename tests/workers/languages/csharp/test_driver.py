"""The attribute layer and the driver, through the commands that the engine gives them."""

from contextlib import closing

import pytest

from workers.measure.driver import Driver, Subject
from workers.measure.outputs import collect

pytestmark = pytest.mark.needs("dotnet", "bwrap")


def outputs(program):
    return {
        each.name: collect(program, each, range(len(each.cases)), 1, 60)
        for each in program.functions
        if not each.problem
    }


def started(program, name):
    (function,) = (each for each in program.functions if each.name == name)
    driver = Driver(Subject(program, function, 0), 1, 60)
    driver.await_ready()
    return closing(driver)


def test_parameters_and_arguments_reach_the_method(build):
    program = build("""
        public enum Mode { Read, Write }
        public class Base { [Params(1, 2)] public double Scale; }
        public class Grids : Base {
            [ParamsSource(nameof(Words))] public string Word { get; set; }
            public static IEnumerable<string> Words => ["a"];
            string prepared;
            [GlobalSetup] public void Any() => prepared = "any";
            [GlobalSetup(Target = nameof(Pairs))] public async Task Own() {
                await Task.Delay(1);
                prepared = Word + Scale;
            }
            [Benchmark, Arguments(3, "x"), Arguments(4, null)]
            public (string, long, string) Pairs(long n, string s) => (prepared, n, s);
        }
        public class Sources {
            [ParamsAllValues] public Mode? Mode;
            public IEnumerable<object> Arrays() => [new byte[] { 1, 2 }, new byte[] { 3, 4 }];
            [Benchmark(Description = "Last byte"), ArgumentsSource(nameof(Arrays))]
            public string Last(ReadOnlySpan<byte> data) => $"{Mode}{data[^1]}";
        }
        [GenericTypeArguments(typeof(int)), GenericTypeArguments(typeof(string))]
        public class Generic<T> {
            public static IEnumerable<object[]> Rows() { yield return [5, 6]; }
            [Benchmark, ArgumentsSource(nameof(Rows))]
            public string Name(in int a, ref int b) => typeof(T).Name + a + b;
        }""")
    assert outputs(program) == {
        "Grids.Pairs": ['=("a1", 3, "x")', '=("a1", 4, null)', '=("a2", 3, "x")', '=("a2", 4, null)'],
        "Sources.Last byte": ['="2"', '="4"', '="Read2"', '="Read4"', '="Write2"', '="Write4"'],
        "Generic<Int32>.Name": ['="Int3256"'],
        "Generic<String>.Name": ['="String56"'],
    }
    cases = {each.name: list(each.cases) for each in program.functions}
    assert cases["Grids.Pairs"][3] == {"Scale": "2", "Word": "a", "n": "4", "s": "null"}
    assert [case["data"] for case in cases["Sources.Last byte"][:2]] == ["Byte[2]", "Byte[2] #2"]


def test_every_kind_of_result_is_spelled_or_left_unchecked(build):
    program = build("""
        using BenchmarkDotNet.Engines;
        using System.Text.RegularExpressions;
        public partial class Kinds {
            int[] data = [7, 8];
            [GeneratedRegex("b+")] private static partial Regex Letters();
            [Benchmark] public Span<int> Span() => data;
            [Benchmark] public ref readonly int Reference() => ref data[1];
            [Benchmark] public unsafe int* Pointer() => null;
            [Benchmark] public object Other() => new object();
            [Benchmark] public void Consumed() => data.Select(x => x).Consume(new Consumer());
            [Benchmark] public async Task<int> Later() { await Task.Yield(); return 1; }
            [Benchmark] public async ValueTask<string> Soon() { await Task.Yield(); return "a\\n\\""; }
            [Benchmark] public async ValueTask Throws() { await Task.Yield(); throw new Exception("no"); }
            [Benchmark] public double[] Reals() => [1, -0.0, 0.1 + 0.2, double.NaN];
            [Benchmark] public static Dictionary<string, bool> Map() => new() { ["b"] = true, ["a"] = false };
            [Benchmark] public int Generated() => Letters().Match("abbb").Length;
            [Benchmark] public IEnumerable<int> Lazy() => data.Select(x => x);
            [Benchmark] public async void Lost() => await Task.Yield();
            [Benchmark] public int Bare(int size) => size;
        }""")
    assert {name: line for name, (line,) in outputs(program).items()} == {
        "Span": "=[7, 8]",
        "Reference": "=8",
        "Pointer": "?",
        "Other": "?",
        "Consumed": "=None",
        "Later": "=1",
        "Soon": r'="a\u000a\""',
        "Throws": '!Exception: "no"',
        "Reals": "=[1.0, -0.0, 0.30000000000000004, nan(#fff8000000000000)]",
        "Map": '={"a": false, "b": true}',
        "Generated": "=3",
    }
    problems = {each.name: each.problem for each in program.functions if each.problem}
    assert "lazy" in problems["Lazy"] and "async void" in problems["Lost"]
    assert problems["Bare"] == "size has no values"


def test_requests_count_only_the_benchmark(build):
    program = build("""
        public class Work {
            bool fresh;
            int[] data = [1];
            [IterationSetup(Target = nameof(Prepared))]
            public void Before() { Thread.Sleep(1); GC.KeepAlive(new byte[5000]); fresh = true; }
            [IterationCleanup(Target = nameof(Prepared))]
            public void After() { if (fresh) throw new Exception("not called"); }
            [Benchmark] public byte[] Prepared() {
                if (!fresh) throw new Exception("no set-up");
                fresh = false;
                return new byte[1000];
            }
            [Benchmark] public void Empty() { }
            [Benchmark, Arguments("abc")]
            public ReadOnlySpan<char> Slice(ReadOnlySpan<char> text) => text[1..];
            [Benchmark] public async Task Awaited() => await Task.Delay(30);
        }""")
    with started(program, "Prepared") as driver:
        assert driver.run(2, 5).sleeps == 0
        assert driver.allocation(10)[0] == 1024
    for name in ("Empty", "Slice"):
        with started(program, name) as driver:
            timing = driver.run(0, 100_000)
            assert timing.wall > 0 and timing.own_cpu > 0
            assert driver.allocation(1000) == (0, 0)
    with started(program, "Awaited") as driver:
        assert driver.run(0, 1).sleeps > 0


@pytest.mark.parametrize(
    "entry",
    [
        'BenchmarkDotNet.Running.BenchmarkRunner.Run<Chosen>(args: ["--apples"]);',
        """class Program {
            static void Main(string[] args) =>
                BenchmarkDotNet.Running.BenchmarkSwitcher.FromTypes([typeof(Chosen)]).Run(["--apples"]);
        }""",
    ],
)
def test_the_entry_point_chooses_the_classes(build, entry):
    classes = "class Chosen { [Benchmark] public void A() {} } class Other { [Benchmark] public void B() {} }"
    assert [each.symbol for each in build(f"{entry}\n{classes}").functions] == ["Chosen.A"]
    assert {"arguments": "--apples"} in [note.args for note in build.workspace.notes]
