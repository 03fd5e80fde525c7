import time

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from app.bot.grammar.command import MAX_COMMENT_CHARACTERS
from app.bot.grammar.options import OPTIONS
from app.bot.grammar.parser import parse_arguments, parse_comment
from workers.model.spec import Snippet

LINE = '@benchbot -intel -pr 12 --filter "*a*"'
CODE = 'def bench_a():\n    return "x"\n'
FENCED = f"```python\n{CODE}```"
CLEAN = f"{LINE}\n{FENCED}"


def parse(body):
    return parse_comment(body, "benchbot")


def meaning(body):
    return parse(body).model_dump(exclude={"line"})


def test_a_clean_comment():
    command = parse(CLEAN)
    assert (command.action, command.targets, command.errors) == ("run", ("intel",), ())
    assert command.snippet == Snippet(language="python", code=CODE)


@pytest.mark.parametrize(
    "body",
    [
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        "\ufeff" + CLEAN,
        CLEAN.replace(" ", "\u00a0"),
        CLEAN.replace(" -", " –").replace("–-", "—"),
        CLEAN.replace('"*a*"', "“*a*”").replace('"x"', "“x”"),
        CLEAN.replace("@benchbot -intel -pr", "@BenchBot: -INTEL -Pr").replace("python", "Python"),
        CLEAN.replace("```", "~~~"),
        CLEAN.replace("```", "`````"),
        CLEAN.replace("python", ""),
        CLEAN.replace("python", 'py title="a.py"'),
        CLEAN.removesuffix("```"),
        CLEAN.replace("\n```", "```").replace('"```python', '" ```python'),
        CLEAN.replace(" -pr", "\n-pr"),
        CLEAN.replace(" -pr", " \\\n  -pr"),
        f"Let's see `this`.\n{LINE}\nIt should be faster:\n{FENCED}\nThanks!",
        f"{LINE}\n<details>\n<summary>Code</summary>\n{FENCED}\n</details>",
        f"<details>\n\n{LINE} <!-- again -->\n\n```python\n{CODE}</details>",
        f"{LINE}\n---\n{FENCED}",
        f"{FENCED}\n{LINE}",
        f'{LINE}\n\n    def bench_a():\n        return "x"\n',
        f"> @benchbot -amd\n\n{CLEAN}",
        f"{LINE}\n```\nsome log\n```\n```python\nold = slow()\n```\n{FENCED}\n```text\nresults\n```",
        f"{LINE}\n> ```python\n> def bench_theirs(): pass\n> ```\n\n{FENCED}",
    ],
)
def test_comments_as_people_type_them(body):
    assert meaning(body) == meaning(CLEAN)


@pytest.mark.parametrize(
    "body",
    [
        "",
        "Ask @benchbot -intel",
        "> @benchbot -intel",
        "> Someone wrote\n@benchbot -intel",
        "`@benchbot -intel`",
        "Type `this:\n@benchbot -intel\n` to run it",
        "```\n@benchbot -intel\n```",
        "~~~\n@benchbot -intel",
        "    @benchbot -intel",
        "<!--\n\n@benchbot -intel\n\n-->",
        "<pre>\n@benchbot -intel\n</pre>",
        "<blockquote>\n\n@benchbot -intel\n</blockquote>",
        "@benchbot-staging -intel",
        "@benchbot/team -intel",
        "@benchbot's table looks right",
        "@benchbot found a regression here",
    ],
)
def test_other_mentions_do_nothing(body):
    assert parse(body) is None


@pytest.mark.parametrize(
    ("code", "language"),
    [
        ("import re\ndef bench_a():\n    return 1", "python"),
        ("public class B {\n  [Benchmark] public int A() => 1;\n}", "csharp"),
        ("pub fn bench_a() -> u64 { std::hint::black_box(1) }", "rust"),
        ("#include <vector>\nint bench_a() { return 1; }", "cpp"),
        ("#include <string.h>\nint bench_a(void) { return 1; }", "c"),
        ("char *bench_a(void)\n{ return 0; }", "c"),
    ],
)
def test_an_untagged_snippet_is_recognised(code, language):
    assert parse(f"@benchbot\n```\n{code}\n```").snippet == Snippet(language=language, code=code + "\n")


def test_literals_keep_their_typography():
    code = 'def bench_a():\n    return "“a\u00a0b”" + \'’\' + """\n“c”\n"""\n'
    assert parse(f"@benchbot\n```py\n{code}```").snippet.code == code


def test_a_fence_that_only_illustrates_is_no_snippet():
    assert parse("@benchbot -suite micro\n```python\nx = 1\n```").snippet is None
    assert parse("```python\nx = 1\n```\n@benchbot\n```text\nlog\n```").snippet is None


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        (f"@benchbot -suite micro\n{FENCED}", "both a snippet and -suite"),
        ("@benchbot\n```go\nfunc BenchmarkA() {}\n```", "not go"),
        (f"@benchbot\n{CODE}", "not in a fence"),
        ("@benchbot -intel\n@benchbot -amd", "one command"),
        ("@benchbot\n" + "x" * MAX_COMMENT_CHARACTERS, "longer than 65,536"),
    ],
    ids=range(5),
)
def test_mistakes_around_the_command_line(body, cause):
    (mistake,) = parse(body).errors
    assert cause in mistake.cause


def test_the_fingerprint_follows_the_line_and_the_snippet_but_not_the_prose():
    fingerprint = parse(CLEAN).fingerprint
    assert parse(f"New prose.\r\n\r\n{CLEAN}\nMore.").fingerprint == fingerprint
    assert parse(CLEAN.replace("-intel", "-amd")).fingerprint != fingerprint
    assert parse(CLEAN.replace('"x"', '"y"')).fingerprint != fingerprint


def test_the_bot_answers_to_its_own_name():
    assert parse_comment("@egorbot[bot] -arm", "EgorBot").targets == ("arm",)
    assert parse_comment("@benchbot -arm", "EgorBot") is None


PIECES = st.one_of(
    st.sampled_from([flag for option in OPTIONS for flag in (option.flag, *option.aliases)]),
    st.sampled_from(
        ["vs", "previous", "1", "1e999", "#1", "a..b", "a~", "A:1", "pr:A=", "%", ",", "-", "=", "²"]
    ),
    st.sampled_from(["\n", "```", "~~~", "`", '"', "> ", "<!--", "-->", "\n@benchbot", "\ud800", "\0", CODE]),
    st.text(max_size=5),
)


@settings(max_examples=600)
@given(st.lists(PIECES, max_size=10), st.sampled_from([" ", ""]))
def test_parsing_never_raises(pieces, separator):
    command = parse("@benchbot " + separator.join(pieces))
    assert command is None or command.model_dump_json()
    assert parse_arguments(pieces).action


HOSTILE = [
    *(
        "`",
        "` ``",
        ">",
        "> ",
        "- ",
        "[",
        "<!--",
        "<pre>",
        "\n",
        "\\",
        " ",
        "-",
        "a",
        "*",
        '"',
        "'\\",
        '"""\\',
    ),
    *(
        "\n@benchbot -a",
        "\n-pr 1",
        "\n```\n",
        "bench_",
        "int bench_a(",
        "-pr ",
        "-x ",
        "http://a/",
        "1",
        "\n  - a",
    ),
]


@pytest.mark.parametrize("start", ["@benchbot ", "@benchbot\n\n", "@benchbot\n```\n"])
def test_cost_is_linear_up_to_the_size_limit(start):
    def cost(unit, size):
        began = time.process_time()
        parse((start + unit * size)[:size])
        return time.process_time() - began

    for unit in HOSTILE:
        # Sixteen times the text would cost 256 times as much if any step were quadratic.
        small = cost(unit, MAX_COMMENT_CHARACTERS // 16)
        assert any(cost(unit, MAX_COMMENT_CHARACTERS) < 64 * small + 0.05 for _ in range(3)), unit
