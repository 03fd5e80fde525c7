"""Choosing the snippet among a comment's code blocks, and telling its language."""

import re
import textwrap
from collections.abc import Sequence
from typing import NamedTuple

from app.bot.grammar.words import plain
from workers.model.spec import Language, Snippet

_NAMES: dict[Language, str] = {
    "python": "python py python3 py3",
    "c": "c",
    "cpp": "cpp c++ cc cxx",
    "rust": "rust rs",
    "csharp": "csharp cs c# c-sharp dotnet",
}
# Fence tags, which are also the endings of file names.
TAGS = {tag: language for language, tags in _NAMES.items() for tag in tags.split()}
OTHER_LANGUAGES = re.compile(
    r"go|golang|java|kotlin|js|javascript|ts|typescript|ruby|swift|zig|fsharp|f#|julia"
)

_CSHARP_BENCHMARK = r"[\[,.] ?Benchmark(Attribute)? ?[\](,]"
_BENCHMARK = re.compile(rf"{_CSHARP_BENCHMARK}|[\w*&>][ \t*&]{{1,8}}bench_\w{{1,200}}[ \t]{{0,8}}[(<]")
_CPP = r"std::|\b(template ?<|namespace |constexpr |nullptr|static_cast|auto )|#include ?<\w{1,30}>"
# The first that matches decides.
_SIGNS: list[tuple[Language, re.Pattern[str]]] = [
    ("python", re.compile(r"^(async )?def \w+ ?\(", re.M)),
    ("csharp", re.compile(rf"{_CSHARP_BENCHMARK}|^using (System|BenchmarkDotNet)\b", re.M)),
    ("rust", re.compile(r"\bfn \w{1,200} ?[(<]")),
    ("cpp", re.compile(_CPP)),
    ("c", re.compile(r"^#include ?[<\"]|\bbench_\w{1,200} ?\([^()]{0,200}\)\s{0,80}\{", re.M)),
    ("python", re.compile(r"^(import \w+$|from [\w.]+ import )", re.M)),
]
_LITERAL_OR_ODD = re.compile(
    r'''(""".*?(?:"""|\Z)|\'\'\'.*?(?:\'\'\'|\Z)|"(?:\\.|[^"\\])*+"?'''
    r"""|'(?:\\.|[^'\\\n]){0,200}+'|(?://|\# )[^\n]*)"""
    r"|[\u00a0\u2007\u202f\u200b\ufeff“”‘’]",
    re.S,
)


class Block(NamedTuple):
    tag: str
    code: str


def has_benchmark(code: str) -> bool:
    return _BENCHMARK.search(code) is not None


def choose(before: Sequence[Block], after: Sequence[Block], *, need_benchmark: bool) -> Snippet | None:
    """The first block that defines a benchmark, since others may be logs or illustrations."""
    candidates = [block for block in (*after, *before) if has_benchmark(block.code)]
    candidates.sort(key=lambda block: block.tag not in TAGS and block.tag != "")
    if not need_benchmark:
        # The build will say what such a block lacks, which beats running something else.
        candidates += [block for block in after if block.tag in TAGS]
        candidates += [block for block in after if not block.tag]
    return next(filter(None, map(snippet_of, candidates)), None)


def snippet_of(block: Block) -> Snippet | None:
    if OTHER_LANGUAGES.fullmatch(block.tag) or block.tag in ("diff", "patch") or not block.code.strip():
        return None
    code = _tidy(block.code)
    language = TAGS.get(block.tag) or next((name for name, sign in _SIGNS if sign.search(code)), None)
    return Snippet(language=language, code=code) if language else None


def _tidy(code: str) -> str:
    """Web pages and phones put in spaces and quotes that no compiler takes. Literals keep theirs."""
    tidy = _LITERAL_OR_ODD.sub(lambda found: found[1] or plain(found[0]), code)
    return textwrap.dedent(tidy).strip("\n") + "\n"
