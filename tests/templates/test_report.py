import io
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt
from rich.console import Console

from templates.report import render_headline, render_report, write_reports
from templates.terminal import print_report
from tests.results import ARMS, MACHINE, results, row, sweep
from workers.model.results import Arm, Difference, Failure, Memory, Note, OutputCheck, Results, Row

PARSER = MarkdownIt("commonmark").enable("table")


def report(found, limit=60_000):
    return render_report(found, link=lambda path: f"http://bot.test/a/{path}", limit=limit)


def tables(markdown):
    """Each table as a list of dicts, by the titles of its columns."""
    found, cells = [], None
    for token in PARSER.parse(markdown):
        if token.type == "table_open":
            found.append([])
        elif token.type == "tr_open":
            found[-1].append(cells := [])
        elif token.type == "tr_close":
            cells = None
        elif token.type == "inline" and cells is not None:
            cells.append("".join(child.content for child in token.children).replace("\u200b", ""))
    return [[dict(zip(titles, line, strict=True)) for line in lines] for titles, *lines in found]


def test_a_whole_report():
    found = results(row("parse", 0.97), row("sort"), noise_floor=0.003)
    assert render_headline(found) == (
        "**PR is faster** in 1 of 2 benchmarks against Main. "
        "Worst 1.000x (sort), best 0.97x (parse), geometric mean 0.985x."
    )
    assert report(found) == (
        """\
- Machine: Example CPU 9, 8 cores, x86_64, avx2 avx512f, Linux 6.8
- Main: `a1a1a1a1a1a1`, CPython 3.11.7
- PR: `b2b2b2b2b2b2`, CPython 3.11.7

| Benchmark | Main | PR | Ratio | 99% interval | Verdict |
|---|--:|--:|--:|--:|---|
| parse | 100.00 ± 0.20 ns | 97.00 ± 0.30 ns | 0.97 | 0.966–0.974 | faster |
| sort | 100.0 ± 0.2 ns | 100.0 ± 0.3 ns | 1.000 | 0.996–1.004 | no change |

- Noise floor: 0.3%, from the baseline measured against itself.

[Full report](http://bot.test/a/report.html)"""
    )


@pytest.mark.parametrize(
    ("found", "headline"),
    [
        (results(row(ratio=1.2)), "**PR is slower** than Main: 1.20x (parse)."),
        (results(row()), "**No change** for PR against Main (within 1%)."),
        (
            results(row(margin=0.03, verdict="unsure", doubt="noise")),
            "**No change above 3%** for PR against Main.",
        ),
        (
            results(row(ratio=1.5, low=None, high=None, verdict="unsure", doubt="samples")),
            "**Too few samples for a verdict** on PR against Main. The ratio is 1.50x (parse).",
        ),
        (results(failure=Failure(step="build", message="No.")), "**Failed** in the build step."),
        (results(), "**Nothing was measured.**"),
        (
            results(Row(name="parse", arm="Main", value=35.78), arms=ARMS[:1]),
            "**Measured** parse at 35.78 ns on Main, with nothing to compare.",
        ),
        (
            results(Row(name="new", arm="PR", value=1, problem="missing on Main")),
            "**Nothing could be compared** for PR against Main. 1 benchmark did not run on every side.",
        ),
        (
            results(row(ratio=2, metric="memory", unit="B")),
            "**PR is worse** than Main: 2.00x (parse, memory).",
        ),
        (
            results(checks=[OutputCheck(name="pad", arm="PR", cases=100_000)]),
            "**Outputs are identical** in 100,000 cases. Nothing was timed.",
        ),
    ],
)
def test_each_outcome_has_a_headline_of_its_own(found, headline):
    assert render_headline(found) == headline


def test_a_sweep_shows_the_worst_first_and_folds_the_rest_in_natural_order():
    assert render_headline(sweep()).endswith(
        "Worst 1.60x (scan, T=I8, size=2^20), best 0.90x (scan, T=I64, size=512), geometric mean 1.08x. "
        "The change is concentrated in T=I8 (1.39x, against 0.988x elsewhere)."
    )
    changed, folded = tables(report(sweep()))
    assert [line["Ratio"] for line in changed] == ["1.60", "1.40", "1.20", "0.90"]
    assert [(line["T"], line["size"]) for line in folded[1:4]] == [
        ("I16", "2^16"),
        ("I16", "2^20"),
        ("I64", "2^16"),
    ]


@pytest.mark.parametrize("ratio", [lambda a, b: 1.3, lambda a, b: 2 if a == b == 0 else 1])
def test_an_even_change_or_one_outlier_is_not_called_concentrated(ratio):
    rows = [row(ratio=ratio(a, b), params={"a": str(a), "b": str(b)}) for a in range(3) for b in range(3)]
    assert "concentrated" not in render_headline(results(*rows))


def test_higher_is_better_is_inverted_for_the_summary_only():
    rate = {"unit": "ops/s", "metric": "throughput", "higher_is_better": True}
    found = results(row("a", 0.5, verdict="slower", **rate), row("b", 1.25, verdict="faster", **rate))
    assert "Worst 2.00x (a, throughput), best 0.80x (b, throughput)" in render_headline(found)
    assert [line["Ratio"] for line in tables(report(found))[0]] == ["0.50", "1.25"]


def test_a_rate_beside_its_time_is_not_counted_twice():
    rate = row(ratio=0.5, verdict="slower", unit="B/s", metric="throughput", higher_is_better=True)
    assert render_headline(results(row(ratio=2), rate)) == "**PR is slower** than Main: 2.00x (parse)."


def test_a_control_that_moved_is_shown_but_is_no_verdict():
    found = results(row("noop", 1.1, control=True), row())
    assert render_headline(found).startswith("**No change**")
    assert tables(report(found))[0][0]["Verdict"] == "slower, control"


def test_other_outputs_come_before_everything():
    first = Difference(params={"size": "3", "pad": "4"}, base="[1, 2]", value="IndexError: a|b")
    check = OutputCheck(name="pad", arm="PR", cases=400, differing=12, first=[first])
    found = results(row("other", 2), row("pad", 0.5, outputs="differ"), checks=[check])
    assert render_headline(found).startswith("**Outputs differ** in 12 of 400 cases (pad). **PR is slower")
    assert report(found).startswith("`pad` returns something else on PR in 12 of 400 cases.")
    cases, timings = tables(report(found))
    assert (cases[0]["Inputs"], cases[0]["Main"]) == ("size=3, pad=4", "[1, 2]")
    assert "IndexError: a|b" in cases[0]["PR"]
    assert timings[0]["Verdict"] == "outputs differ, faster"


def test_a_difference_between_runtimes_is_only_a_note():
    check = OutputCheck(name="hash", arm="PR", cases=1, differing=1, expected=True)
    found = results(row(), checks=[check])
    assert render_headline(found).startswith("**No change**")
    assert "- `hash` returns something else on PR, as another runtime may." in report(found)


@pytest.mark.parametrize(
    ("doubt", "advice"),
    [
        ("noise", "`--filter parse -budget 120`"),
        ("layout", "code layout alone"),
        ("control", "a control moved"),
    ],
)
def test_an_unsure_row_says_why(doubt, advice):
    unsure = row(ratio=1.02, margin=0.025, verdict="unsure", doubt=doubt, settle_seconds=120)
    found = report(results(unsure, row("sort")))
    assert "--filter" not in report(results(unsure))
    assert tables(found)[0][0]["Verdict"] == "no change above 4.5%"
    assert advice in found


def test_further_arms_get_columns_of_their_own():
    arms = [Arm(name=name, env={"TIERED": "0"}) for name in ("net8", "net9", "net10")]
    found = report(results(row(ratio=1.5, arm="net9"), row(ratio=0.5, arm="net10"), arms=arms))
    [[line]] = tables(found)
    assert (line["net8"][:3], line["Ratio (net9)"], line["Ratio (net10)"]) == ("100", "1.50", "0.50")
    assert "**net9 is slower**" in found
    assert "- net10: `TIERED=0`" in found


def test_an_axis_is_pivoted_for_each_arm():
    pivoted = [
        row(ratio=ratio, arm=arm, params={"Offset": "I64", "n": "8"}, against=("Offset", "I32"))
        for arm, ratio in (("Main", 1.6), ("PR", 1.1))
    ]
    found = results(row(params={"Offset": "I64", "n": "8"}), *pivoted)
    assert render_headline(found).startswith("**No change** for PR")
    assert [
        (line["Arm"], line["Offset=I32"][:3], line["Offset=I64"][:3]) for line in tables(report(found))[1]
    ] == [
        ("Main", "100", "160"),
        ("PR", "100", "110"),
    ]


def test_memory_columns():
    before = Memory(peak_bytes=2**25, allocated_bytes=1272, gen0_per_1000=0.0505)
    after = Memory(peak_bytes=2**25, allocated_bytes=2168, gen0_per_1000=0.0858)
    measured = row(base_memory=before, memory=after)
    [[line]] = tables(report(results(measured, show_columns=["allocation"])))
    assert list(line.items())[-4:] == [
        ("Peak memory", "32.0 MB → 32.0 MB"),
        ("Gen0", "0.0505 → 0.0858"),
        ("Allocated", "1.24 KB → 2.12 KB"),
        ("Alloc Ratio", "1.70"),
    ]
    [[line]] = tables(
        report(results(measured, show_columns=["allocation"], hide_columns=["Error", "gen0", "AllocRatio"]))
    )
    assert (line["Main"], list(line)[-2:]) == ("100.0 ns", ["Peak memory", "Allocated"])
    # Unasked, allocation is shown only where it changed.
    assert "Allocated" in report(results(measured))
    assert "Allocated" not in report(results(row(base_memory=before, memory=before)))


def test_an_emulated_machine_gives_no_timing_verdict():
    found = results(row(ratio=2), machine=MACHINE.model_copy(update={"emulated": True}))
    assert render_headline(found) == "**No timing verdict**: 1 benchmark ran emulated."
    assert list(tables(report(found))[0][0]) == ["Benchmark", "Main", "PR"]


def test_a_failure_quotes_the_excerpt_and_links_the_log():
    found = report(
        results(failure=Failure(step="build", message="make exited with 2.", excerpt="a.c:1: ```"))
    )
    assert found.startswith("make exited with 2.\n\n````text\na.c:1: ```\n````\n")
    assert "[log](http://bot.test/a/logs/job.log)" in found


@pytest.mark.parametrize(
    ("message", "excerpt", "setting"),
    [
        ("a cannot run on Main: No module named 'numpy'.", "", "`requirements`"),
        ("The snippet does not compile on PR.", "a.o: undefined reference to `f'", "`sources`"),
        ("The snippet does not compile on PR.", "fatal error: a.h: No such file or directory", "`include`"),
        ("cargo build exited with status 101.", "error: no matching package named `a`", "cargo fetch"),
    ],
)
def test_a_missing_setting_is_named_whether_one_side_fails_or_the_job(message, excerpt, setting):
    assert setting in report(results(failure=Failure(step="build", message=message, excerpt=excerpt)))
    assert setting in report(results(Row(name="a", arm="PR", problem=f"{message} {excerpt}")))


def test_the_projects_own_link_error_is_not_put_down_to_a_setting():
    failure = Failure(step="build", message="The build exited.", excerpt="undefined reference to `f'")
    assert ".benchbot.toml" not in report(results(failure=failure))


def test_a_function_with_no_parameters_differs_without_talk_of_cases():
    first = Difference(params={}, base="1.0", value="0.8")
    found = results(checks=[OutputCheck(name="jaro", arm="PR", cases=1, differing=1, first=[first])])
    assert render_headline(found) == "**Outputs differ** (jaro)."
    assert report(found).startswith("`jaro` returns something else on PR:\n")
    assert tables(report(found)) == [[{"Main": "1.0", "PR": "0.8"}]]


@pytest.mark.parametrize(
    ("low", "high", "shown"), [(0.962, 0.99962, "0.9620–0.9997"), (1.004, 1.2, "1.004–1.200")]
)
def test_an_interval_that_excludes_one_is_not_rounded_on_to_it(low, high, shown):
    assert tables(report(results(row(low=low, high=high))))[0][0]["99% interval"] == shown


@pytest.mark.parametrize("kind", ["nowhere.thing", "imported.missing", "imported.one_process", "../a.b", ""])
def test_a_note_that_cannot_be_worded_is_quoted(kind):
    assert "has no words for" in report(results(row(), notes=[Note(kind=kind, args={"wrong": 1})]))


@pytest.mark.parametrize("limit", [0, 70, 400, 1000, 5000, 60_000])
def test_a_big_report_fits_with_whole_tables_and_a_link(limit):
    rows = [row(f"kernel_{index}", 1 + index % 50 / 100) for index in range(3000)]
    found = report(results(*rows), limit)
    assert len(found) <= limit
    assert limit == 0 or "(http://bot.test/a/report.html)" in found
    assert found.count("<details>") == found.count("</details>")
    if limit >= 1000:
        lines = [line for table in tables(found) for line in table]
        assert len(found) > limit - 300
        assert lines[0]["Ratio"] == "1.49"
        assert all(line["Verdict"] == "slower" for line in lines)
        assert f"has {3000 - len(lines):,} more rows" in found


def test_names_stay_text():
    name = "a|b @someone #12 <img src=x> [x](http://e.test) `\n# :smile:"
    found = results(row(name, 2, params={name: name}, unit=name, metric=name), arms=[Arm(name=name), ARMS[1]])
    markdown = f"{render_headline(found)}\n\n{report(found)}"
    assert not re.search(r"@\w|#\d|<img|http://e|:smile:", markdown)
    assert tables(markdown)[0][0]["Benchmark"] == " ".join(name.split())


words = st.sampled_from(["", "a", "b", "1024", "|", "é" * 300, "<!--"])
sizes = st.none() | st.floats(allow_nan=False, allow_infinity=False)
memories = st.none() | st.builds(Memory, peak_bytes=sizes, allocated_bytes=sizes, gen0_per_1000=sizes)
any_row = st.builds(
    Row,
    **dict.fromkeys(["name", "arm"], words),
    **dict.fromkeys(["base", "value", "base_error", "error", "ratio", "low", "high"], sizes),
    **dict.fromkeys(["verdict", "doubt", "outputs", "control", "higher_is_better", "settle_seconds"], ...),
    params=st.dictionaries(words, words, max_size=2),
    unit=st.sampled_from(["ns", "B", "ops/s", ""]),
    against=st.none() | st.tuples(words, words),
    problem=st.none() | words,
    memory=memories,
    base_memory=memories,
)
any_results = st.builds(
    Results,
    arms=st.lists(st.builds(Arm, name=words), max_size=3),
    rows=st.lists(any_row, max_size=5),
    checks=st.lists(st.builds(OutputCheck, name=words, arm=words, differing=st.integers(0, 2)), max_size=2),
    noise_floor=sizes,
    show_columns=st.just(["allocation"]),
)


@settings(max_examples=60)
@given(any_results, st.integers(0, 3000))
def test_whatever_a_runner_sends_is_rendered(tmp_path_factory, found, limit):
    assert len(render_headline(found).splitlines()) == 1
    assert len(report(found, limit)) <= limit
    print_report(found, Console(file=io.StringIO()))
    write_reports(found, tmp_path_factory.getbasetemp() / "any")


def test_the_files_hold_every_row(tmp_path):
    found = results(*(row(f"kernel_{index}") for index in range(2000)))
    write_reports(found, tmp_path)
    markdown = (tmp_path / "report.md").read_text(encoding="utf-8")
    assert markdown.startswith(render_headline(found))
    assert markdown.count("| kernel_") == 2000
    assert "kernel_1999" in (tmp_path / "report.html").read_text(encoding="utf-8")


def test_unchanged_allocations_do_not_speak_for_an_unsettled_time():
    time = row(verdict="unsure", doubt="noise", margin=0.05)
    assert render_headline(results(time, row(metric="allocs", unit="count"))) == render_headline(
        results(time)
    )
