import pytest

from tests.workers.engine import PullRequest, by_name, checks, note_kinds

pytestmark = pytest.mark.needs("rustc", "cargo")

CARGO = '[package]\nname = "my-lib"\nversion = "0.1.0"\nedition = "2021"\n[profile.release]\nlto = true\n'
LIB = "pub fn mix(n: usize) -> u64 { (0..n as u64).fold(1u64, |x, i| x.wrapping_mul(x) ^ i) }\n"
SNIPPET = """use my_lib::mix;
PARAMS!(n, 1_000);
PARAMS!(text, "x");
fn bench_mix(n: usize) -> u64 { mix(n) }
fn bench_added() -> u8 { my_lib::added() }
fn check_nested(text: &str) -> Vec<(String, Option<f64>)> { vec![(text.into(), Some(mix(1) as f64))] }
fn check_panics() -> u8 { [7][(mix(1) != 1) as usize] }
struct Opaque;
fn check_opaque() -> Opaque { Opaque }
"""


def test_a_snippet_runs_against_each_sides_crate(tmp_path):
    change = LIB.replace("0..n", "0..20 * n") + "pub fn added() -> u8 { 1 }\n"
    results = PullRequest(tmp_path, {"Cargo.toml": CARGO, "src/lib.rs": LIB}, {"src/lib.rs": change}).run(
        "rust", SNIPPET
    )
    rows, found = by_name(results), checks(results)
    assert rows["mix"].ratio > 3
    assert rows["mix"].params == {"n": "1000"}
    assert "cannot find function `added`" in rows["added"].problem
    assert found["nested"].first[0].base == '[("x", Some(1.0))]'
    assert "panic" in found["panics"].first[0].value
    assert found["opaque"].unchecked == 1
    assert "measure.layout_varied" in note_kinds(results)


def test_an_error_points_at_the_snippets_line(tmp_path):
    failure = PullRequest(tmp_path, {}, {}).run("rust", "\n\nfn bench_a() -> u8 { nope }").failure
    assert "--> snippet.rs:3:22" in failure.excerpt
