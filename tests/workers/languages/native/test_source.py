import time

import pytest

from workers.languages.native.source import read_source
from workers.model.errors import JobError

CODE = r"""
#include <x.h>
// long bench_commented(void) {}
PARAMS(size, 1 << 20, 1'000, /* odd, */ f(1, 2));
PARAMS(text, "a, }", "\"");
int bench_declared(void);
static void setup(int size) { char c = '}'; }
static inline std::pair<int, int> bench_first(const std::map<int, int> &text) noexcept { bench_inner(); }
void check_second() {}
"""


def test_definitions_and_parameters_are_found_past_comments_and_literals():
    source = read_source(CODE)
    first, second = map(source.function, source.definitions)
    assert (first.name, first.timed, second.name, second.timed) == ("first", True, "second", False)
    assert first.cases.axes == {"size": ["1048576", "1000", "f(1, 2)"], "text": ["a, }", r"\""]}
    assert list(second.cases.axes) == ["size"]


def test_leaving_a_function_out_keeps_the_lines():
    source = read_source(CODE)
    kept = source.only(source.definitions[1:])
    assert "pair" not in kept
    assert "setup" in kept
    assert kept.splitlines().index("void check_second() {}") == CODE.splitlines().index(
        "void check_second() {}"
    )


def test_rust_lifetimes_and_array_types():
    code = "PARAMS!(s, \"x\");\nfn f<'a>(x: &'a u8) {}\n"
    code += "#[inline]\nfn bench_a(s: &'static str) -> [u8; 2] { [0; 2] }"
    source = read_source(code, rust=True)
    assert [(each.symbol, list(each.arguments)) for each in source.definitions] == [("bench_a", ["s"])]
    assert "inline" not in source.only([])


@pytest.mark.parametrize(
    ("code", "message"),
    [
        ("int bench_a(int n) {}", "needs values: PARAMS(n, 10, 1000);"),
        ("namespace lib { int bench_a() {} }", "bench_a must stand at the top level"),
        ("PARAMS_RANGE(n, 0, LIMIT);", "with plain numbers"),
        ("PARAMS_RANGE(n, 0, 1 << 40);", "from 1 to 1,000,000 values"),
    ],
)
def test_mistakes_are_named(code, message):
    with pytest.raises(JobError) as raised:
        read_source(code)
    assert message in raised.value.message


@pytest.mark.parametrize(
    "unit", ["bench_a(", "bench_a() ", "/*", "'\\", '"', "}", "bench_a(){}", 'R"(', "{bench_a("]
)
@pytest.mark.parametrize("rust", [False, True])
def test_the_longest_comment_is_read_quickly(unit, rust):
    started = time.process_time()
    read_source(unit * (65_536 // len(unit)), rust)
    assert time.process_time() - started < 2


@pytest.mark.parametrize(
    "code",
    [
        "const OPEN: u8 = b'{';\nfn bench_a() {}",
        "const QUOTES: [u8; 2] = [b'\"', b'\\''];\nfn bench_a() {}",
        'const JSON: &str = r#"{"a": "}}"#;\nfn bench_a() {}',
        'auto json = R"({"url": "http://x",\n "b": 1)";\nint bench_a() {}',
        'namespace { extern "C" { int bench_a() {} } }',
        "int main() { if (bench_a()) { return bench_a(); } }\nint bench_a() {}",
    ],
)
def test_no_benchmark_is_lost_behind_a_literal_or_a_block(code):
    assert [each.symbol for each in read_source(code).definitions] == ["bench_a"]
