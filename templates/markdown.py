"""A Jinja environment for GitHub Markdown, in which whatever is interpolated stays text.

`{{ x }}` is escaped and truncated. `x | code` is a code span, `x | fence` a fenced excerpt,
`x | link(url)` a link, and `x | trusted` Markdown that benchbot rendered itself.
"""

import html
import re
from collections.abc import Iterable
from urllib.parse import quote

from jinja2 import Environment, PackageLoader, StrictUndefined, nodes
from jinja2.compiler import CodeGenerator, Frame
from markupsafe import Markup

TEXT_LIMIT = 500
FENCE_LIMIT = 4000
BREAK = "\u200b"

# Control characters, direction overrides and lone surrogates; tabs and newlines are left.
_UNPRINTABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_COLOUR = re.compile(r"\x1b\[[0-9;]*[A-Za-z]")
_SYNTAX = re.compile(
    r"[\\`*\[\]|~$]"
    r"|(?<![^\W_])_|_(?![^\W_])"  # inside a word, an underscore is plain
    r"|^[-+=](?=[-+= ]*$| )|^#"  # a list, rule or heading, should the value start a line
)
_NUMBERED_LIST = re.compile(r"^(\d{1,9})([.)](?: |$))")
# GitHub finds mentions, references, addresses and emoji after it has undone escapes,
# so only a zero-width space stops them.
_REFERENCE = re.compile(r"@|#(?=\d|$)|\bgh-(?=\d)|:(?=//|[\w+-]+:)|www(?=\.)", re.IGNORECASE)


def shorten(text: str, limit: int) -> str:
    return text if len(text) <= limit else text[: limit - 1] + "…"


def printable(text: str) -> str:
    return _UNPRINTABLE.sub("\ufffd", _COLOUR.sub("", text).replace("\r\n", "\n"))


def one_line(value: object, limit: int = TEXT_LIMIT) -> str:
    return shorten(printable(" ".join(str(value).split())), limit)


def text(value: object, limit: int = TEXT_LIMIT) -> Markup:
    if isinstance(value, Markup):
        return value
    # Entities, unlike backslashes, also hold inside an HTML block such as <summary>.
    escaped = html.escape(_SYNTAX.sub(r"\\\g<0>", one_line(value, limit)), quote=False)
    return Markup(_REFERENCE.sub(rf"\g<0>{BREAK}", _NUMBERED_LIST.sub(r"\1\\\2", escaped)))


def code(value: object, limit: int = TEXT_LIMIT) -> Markup:
    content = one_line(value, limit)
    if "|" in content or not content:
        # No spelling of a pipe between backticks is right both inside and outside a table.
        return Markup(f"<code>{text(content, limit)}</code>")
    ticks = "`" * (_longest_ticks(content) + 1)
    padding = " " if "`" in content else ""
    return Markup(f"{ticks}{padding}{content}{padding}{ticks}")


def fence(value: object, language: str = "text", limit: int = FENCE_LIMIT) -> Markup:
    """A fenced block. It must start a line, outside any list or quote."""
    content = shorten(printable(str(value)).strip("\n"), limit)
    ticks = "`" * max(3, _longest_ticks(content) + 1)
    return Markup(f"{ticks}{language}\n{content}\n{ticks}")


def link(label: object, url: str) -> Markup:
    return Markup(f"[{text(label)}]({quote(url, safe=':/?#&=%@+,;')})")


def _longest_ticks(content: str) -> int:
    return max(map(len, re.findall("`+", content)), default=0)


def _join(values: Iterable[object], separator: str = "") -> str:
    """Jinja's own join and `~` would escape for HTML when they mix text with Markdown."""
    parts = list(values)
    if not any(isinstance(part, Markup) for part in parts):
        return separator.join(map(str, parts))
    return Markup(_spaced(separator).join(map(_spaced, parts)))


def _spaced(value: object) -> str:
    """Like `text`, keeping the space at either end."""
    plain = str(value)
    if isinstance(value, Markup):
        return plain
    if not plain.strip():
        return plain[:1] and " "
    return f"{' ' * plain[0].isspace()}{text(plain)}{' ' * plain[-1].isspace()}"


class _Compiler(CodeGenerator):
    def visit_Concat(self, node: nodes.Concat, frame: Frame) -> None:  # noqa: N802
        self.write("environment.filters['join'](")
        self.visit(nodes.List(node.nodes), frame)
        self.write(")")


def environment() -> Environment:
    """A new environment, to which the caller may add its own filters and globals."""
    # Autoescaping makes macros and blocks return Markup, which `finalize` then leaves alone.
    jinja = Environment(
        loader=PackageLoader("templates", "."),
        undefined=StrictUndefined,
        autoescape=True,
        finalize=lambda value: Markup(_spaced(value)),
        trim_blocks=True,
        lstrip_blocks=True,
    )
    jinja.code_generator_class = _Compiler
    jinja.filters.update(text=text, code=code, fence=fence, link=link, trusted=Markup, join=_join)
    return jinja
