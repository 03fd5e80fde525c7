import re
from pathlib import Path

import pytest

from app.bot.grammar import options
from app.bot.grammar.command import MAX_ARMS, MAX_COMMENT_CHARACTERS, MAX_TARGETS
from app.bot.grammar.parser import MAX_LINE_CHARACTERS, parse_comment
from app.bot.grammar.words import key_of

DOC = (Path(__file__).parents[4] / "docs" / "commands.md").read_text(encoding="utf-8")
WITHOUT_EFFECT = (*options.SWITCHES_WITHOUT_EFFECT, *options.VALUES_WITHOUT_EFFECT)
REFUSED = [flag for flags in options.REFUSED.values() for flag in flags]


def listed(flags):
    return ", ".join(f"`{flag}`" for flag in flags)


def read(line):
    return parse_comment(f"@benchbot {line}", "benchbot")


def test_the_manual_has_the_table_of_options():
    rows = [
        f"| `{option.usage}` | {option.summary} | {listed(option.aliases)} |" for option in options.OPTIONS
    ]
    assert "|---|\n" + "\n".join(rows).replace("|  |", "| |") + "\n\n" in DOC


def test_the_manual_has_the_actions_the_foreign_arguments_and_the_limits():
    expected = [f"| `@benchbot {action}` | {summary} |" for action, summary in options.ACTIONS.items()]
    expected += [f"| {listed(flags)} | {advice} |" for advice, flags in options.REFUSED.items()]
    expected += [f"`{flag}`" for flag in WITHOUT_EFFECT]
    expected += [
        f"| {limit:,} |" for limit in (MAX_TARGETS, MAX_ARMS, MAX_COMMENT_CHARACTERS, MAX_LINE_CHARACTERS)
    ]
    assert [text for text in expected if text not in DOC] == []


@pytest.mark.parametrize("line", re.findall(r"(?:^|`)@benchbot ([^`\n]+)", DOC, re.M))
def test_the_manuals_examples_parse(line):
    assert read(line).errors == ()


@pytest.mark.parametrize("option", options.OPTIONS, ids=lambda option: option.flag)
def test_every_spelling_of_an_option_has_the_same_effect(option):
    commands = [read(f"{flag} {option.example}") for flag in (option.flag, *option.aliases)]
    first, *others = [command.model_dump(exclude={"line"}, exclude_defaults=True) for command in commands]
    assert option.field in first | first.get("options", {})
    assert "errors" not in first
    assert all(other == first for other in others)


def test_foreign_arguments_are_named():
    assert all(read(f"{flag} -amd").options.without_effect == (flag,) for flag in WITHOUT_EFFECT)
    assert all(flag in read(flag).errors[0].cause for flag in REFUSED)


def test_no_two_flags_share_a_spelling():
    spellings = ((option.flag.lower(), *option.aliases) for option in options.OPTIONS)
    own = [flag for flags in spellings for flag in set(flags)]
    keys = [key_of(flag) for flag in (*own, *WITHOUT_EFFECT, *REFUSED, *options.ACTIONS)]
    assert len(keys) == len(set(keys))
