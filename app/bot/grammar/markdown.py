"""Finding the lines that address the bot, and the code blocks, as a reader of the comment sees them."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from markdown_it import MarkdownIt
from markdown_it.token import Token

from app.bot.grammar.snippets import Block
from app.bot.grammar.words import plain

# HTML is left as text, so that a fence straight after <details> is still a fence.
_BLOCK_RULES = ["blockquote", "code", "fence", "heading", "hr", "list"]
_MARKS = re.compile(r"\\.|`+|\n|<!--|-->|</?(?:pre|code|blockquote)(?=[\s>])", re.I)


@dataclass
class Outline:
    # Numbers of the lines that start in plain prose: not in a quote, a code span or an HTML comment.
    prose: list[int] = field(default_factory=list)
    blocks: dict[int, Block] = field(default_factory=dict)


def outline(lines: list[str]) -> Outline:
    parser = MarkdownIt("zero").enable(_BLOCK_RULES).disable("inline")
    found, html, quotes = Outline(), _Html(), 0
    for token in parser.parse("\n".join(map(_plain_if_structural, lines)) + "\n"):
        quotes += token.nesting if token.tag == "blockquote" else 0
        if quotes or not token.map:
            continue
        if token.type == "inline":
            found.prose += [token.map[0] + offset for offset in _visible_lines(token.content, html)]
        elif token.type in ("fence", "code_block") and not html.open:
            found.blocks[token.map[0]] = _block(token)
        elif token.type == "code_block":
            list(_visible_lines(token.content, html))
    return found


@dataclass
class _Html:
    """The open elements that hide or quote what is in them."""

    open: list[str] = field(default_factory=list)

    def see(self, mark: str) -> None:
        if self.open[-1:] == ["<!--"]:
            if mark == "-->":
                self.open.pop()
        elif mark.startswith("</"):
            if self.open[-1:] == [mark.replace("/", "")]:
                self.open.pop()
        elif mark.startswith("<"):
            self.open.append(mark)


def _visible_lines(paragraph: str, html: _Html) -> Iterator[int]:
    marks = [mark.lower() for mark in _MARKS.findall(paragraph)]
    last = {mark: position for position, mark in enumerate(marks)}
    span, line = None, 0
    if not html.open:
        yield line
    for position, mark in enumerate(marks):
        if mark == "\n":
            line += 1
            if not span and not html.open:
                yield line
        elif span:
            span = None if mark == span else span
        elif mark.startswith("`") and last[mark] > position and not html.open:
            span = mark
        else:
            html.see(mark)


def _plain_if_structural(line: str) -> str:
    """Non-breaking spaces around a fence, or alone on a line, would hide what the line is."""
    tidy = plain(line)
    return tidy if not tidy.strip() or tidy.lstrip().startswith(("```", "~~~")) else line


def _block(token: Token) -> Block:
    tag = re.split(r"[\s,:{}]+", token.info.strip(" {.").lower())[0]
    code = token.content
    assert token.map
    if token.type == "fence" and code.count("\n") == token.map[1] - token.map[0] - 1:
        # Never closed, or closed in a way that Markdown does not count.
        code = re.split(r"(?:```|~~~)[ \t]*$|^(?:``|''')?</details>|^``$", code, maxsplit=1, flags=re.M)[0]
        code = code.rstrip(token.markup[0])
    return Block(tag, code)
