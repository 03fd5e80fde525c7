import re

import pytest
from hypothesis import given
from hypothesis import strategies as st
from jinja2 import UndefinedError
from markdown_it import MarkdownIt

from templates.markdown import environment, one_line

PARSER = MarkdownIt("commonmark").enable(["table", "strikethrough"])
JINJA = environment()
PIECES = [*"\\`*_[]()<>|~&$#@:!-+=. \n\r\tab1", "```", "<b>", "&amp;", "http://", "www.", "GH-", "\x1b"]
awkward = st.lists(st.sampled_from(PIECES), max_size=12).map("".join)


def render(source, **values):
    return JINJA.from_string(source).render(**values)


def shown(inline):
    return "".join(child.content for child in inline.children if child.type != "html_inline")


@given(awkward.filter(str.strip))
def test_a_value_on_its_own_line_is_one_paragraph_of_plain_text(value):
    tokens = PARSER.parse(render("{{ x }}", x=value))
    assert [token.type for token in tokens] == ["paragraph_open", "inline", "paragraph_close"]
    assert {child.type for child in tokens[1].children} == {"text"}
    assert shown(tokens[1]).replace("\u200b", "") == one_line(value)


@given(awkward, st.sampled_from(["{{ x }}", "{{ x | code }}"]))
def test_a_value_stays_in_its_table_cell(value, cell):
    tokens = PARSER.parse(render(f"| a | b |\n|-|-|\n| {cell} | end |", x=value))
    cells = [shown(token).replace("\u200b", "") for token in tokens if token.type == "inline"]
    assert cells == ["a", "b", one_line(value), "end"]


@given(awkward)
def test_an_excerpt_cannot_close_its_fence(value):
    tokens = PARSER.parse(render("{{ x | fence }}\n\nend", x=value))
    assert [token.type for token in tokens] == ["fence", "paragraph_open", "inline", "paragraph_close"]


@pytest.mark.parametrize(
    "source",
    [
        "{{ x }}",
        "{{ ('a' | code) ~ ' ' ~ x }}",
        "{{ [('a' | code), x] | join(', ') }}",
        "{% macro m(v) %}**{{ v }}**{% endmacro %}{{ m(x) }}",
    ],
)
def test_nothing_is_left_for_github_to_link(source):
    value = "@team/all #12 GH-3 a/b#4 https://example.org www.example.org a@example.org :smile:"
    visible = shown(PARSER.parse(render(source, x=value))[1])
    assert not re.search(r"@\w|#\d|GH-\d|://|www\.|:\w+:", visible)
    assert value in visible.replace("\u200b", "")


def test_ordinary_text_is_left_as_it_is():
    assert render("{{ x }}", x='-linux_arm64 isn\'t "here" (yet).') == '-linux_arm64 isn\'t "here" (yet).'
    assert render("{{ ('-suite ' ~ x) | code }}", x="a_*") == "`-suite a_*`"


def test_long_values_are_truncated():
    assert render("{{ x }}", x="a" * 9000) == "a" * 499 + "…"
    assert render("{{ x | text(4) }}", x="abcdef") == "abc…"


def test_trusted_text_and_links():
    assert render("{{ x | trusted }}", x="**a**\n\nb") == "**a**\n\nb"
    assert render("{{ 'a]' | link('http://h/a b)?c=1&d') }}") == r"[a\]](http://h/a%20b%29?c=1&d)"


def test_a_misspelt_variable_is_an_error():
    with pytest.raises(UndefinedError):
        render("{{ missing }}")
