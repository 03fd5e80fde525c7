"""A comment's Markdown as HTML that is safe to show."""

import re
from collections.abc import Sequence
from typing import Any

from markdown_it import MarkdownIt
from markdown_it.token import Token
from markupsafe import Markup

# Tags pass only in exactly these forms, so no attribute ever does.
_PIECE = re.compile(
    r"(</?(?:details|summary|sub|sup|code|b|i|br)>|<details open>)|<!--.*?-->|[<>]", re.DOTALL
)
_BRACKETS = {"<": "&lt;", ">": "&gt;"}


def render(text: str) -> Markup:
    parser = MarkdownIt("commonmark", {"breaks": True}).enable(["table", "strikethrough"]).disable("image")
    for rule in ("html_block", "html_inline"):
        parser.add_render_rule(rule, _harmless_html)
    return Markup(parser.render(text))


def _harmless_html(_renderer: Any, tokens: Sequence[Token], index: int, *_: Any) -> str:
    return _PIECE.sub(lambda piece: piece[1] or _BRACKETS.get(piece[0], ""), tokens[index].content)
