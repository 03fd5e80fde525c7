"""Splitting a command line as people type it, word processors' punctuation included."""

import re

_DASHES = "‐‑‒–—―−﹣－"
_PLAIN = str.maketrans(
    {"…": "..."}
    | dict.fromkeys("“”„‟«»", '"')
    | dict.fromkeys("‘’‚‛", "'")
    | dict.fromkeys(_DASHES, "-")
    | dict.fromkeys("\u200b\u200c\u200d\u200e\u200f\u2060\ufeff\u00ad", "")
)
_QUOTED = re.compile(r"""(["']|`++)(.*?)\1""")
_WORD = re.compile(rf"(?:{_QUOTED.pattern}|\S)+")


def plain(text: str) -> str:
    return re.sub(r"[^\S\n]", " ", text.translate(_PLAIN))


def split_words(line: str) -> list[str]:
    """The words as typed, quotes still on. An unmatched quote is an ordinary character."""
    return [found[0] for found in _WORD.finditer(line)]


def unquote(word: str) -> str:
    # Outside a code span, people write \* and \_ to keep Markdown from eating them.
    return re.sub(r"\\([*_])", r"\1", _QUOTED.sub(r"\2", word))


def has_open_quote(word: str) -> bool:
    return re.search(r"""(^|[:=])["'`]|["`]""", _QUOTED.sub("x", word)) is not None


def key_of(word: str) -> str:
    """What identifies a flag: not its case, its dashes or the punctuation after it."""
    return re.sub(r"[-_]", "", word.lower()).rstrip(".,;:!?")
