import pytest
from hypothesis import given
from hypothesis import strategies as st

from workers.languages.csharp.source import Source

CODE = """namespace Space {
[MemoryDiagnoser] class Bench(int seed) {
    int[] data = { 1, 2 };
    Func<int> made = () => { return 1; };
    // [Benchmark] void Commented() { }
    string text = "[Benchmark] void Quoted() { }";
    [Params(1, 2)] public int Size { get; set; } = 3;
    [Benchmark(Description = "a } b")]
    [Arguments(new[] { 1 })]
    public (int, int) Tuple(int[] a) { if (a[0] == '}') { return (1, 2); } return default; }
    [BenchmarkCategory("x"), Check] public int Arrow() => data switch { [] => 0, _ => 1 } + 1;
    [BenchmarkCategory("x")] void Helper() { }
}}
"""


def test_methods_are_found_from_their_attributes_to_their_end():
    source = Source(CODE)
    first, second = source.methods()
    assert [(each.name, each.mark) for each in (first, second)] == [
        ("Tuple", "Benchmark"),
        ("Arrow", "Check"),
    ]
    assert CODE[: first.span.stop].endswith("return default; }")
    assert CODE[: second.span.stop].endswith("} + 1;")


def test_leaving_methods_out_keeps_the_other_lines_in_place():
    source = Source(CODE)
    left = source.without(list(source.methods())).split("\n")
    assert [number for number, line in enumerate(CODE.split("\n")) if line != left[number]] == [7, 8, 9, 10]
    assert "Uncompiled(1)] void Arrow() { }" in left[10] and "switch" not in left[10]


@pytest.mark.parametrize(
    ("error", "name"),
    [
        ("CS0103: The name 'Job' does not exist in the current context", "Job"),
        ("CS0117: 'RuntimeMoniker' does not contain a definition for 'Wasm'", "RuntimeMoniker.Wasm"),
        (
            "CS0234: The type or namespace name 'X' does not exist in the namespace 'BenchmarkDotNet'",
            "BenchmarkDotNet.X",
        ),
        ("CS0117: 'Guid' does not contain a definition for 'CreateVersion7'", None),
        ("CS0246: The type or namespace name 'Parser' could not be found", None),
    ],
)
def test_only_what_benchmarkdotnet_would_have_given_counts_as_unsupported(error, name):
    (diagnostic,) = Source("a\nb").diagnostics(f"snippet.cs(2,1): error {error}")
    assert (diagnostic.unsupported, diagnostic.offset) == (name, 2)


@given(st.lists(st.sampled_from([*"[](){};\"'\n@,", "=>", "Benchmark", "[Benchmark]", " A", "/*", '"""'])))
def test_any_text_can_be_read(pieces):
    source = Source("".join(pieces))
    assert source.without(list(source.methods())).count("\n") == source.code.count("\n")
