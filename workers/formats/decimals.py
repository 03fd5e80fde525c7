"""Numbers as spreadsheets write them, with a point or a comma for the decimals."""

import re
from collections.abc import Iterable

_SPACING = re.compile(r"(?<=\d)[\s'’](?=\d{3}(?!\d))")
# By decimal mark. The other mark may group digits, in threes or the Indian way.
_SHAPES = {
    mark: re.compile(
        rf"[-+]?(\d*|[1-9]\d{{0,2}}([{group}]\d{{2,3}})*[{group}]\d{{3}})([{mark}]\d*)?([eE][-+]?\d+)?"
    )
    for mark, group in (".,", ",.")
}


def decimal_mark(texts: Iterable[str]) -> str | None:
    """The mark that some value proves a file to use. 1,234 alone proves nothing."""
    for text in texts:
        if "." in text or "," in text:
            fitting = [mark for mark, shape in _SHAPES.items() if shape.fullmatch(_bare(text))]
            if len(fitting) == 1:
                return fitting[0]
    return None


def parse_number(text: str, mark: str | None) -> float:
    bare = _bare(text)
    if mark is None and "," in bare and _SHAPES[","].fullmatch(bare):
        plain, decimal = bare.replace(",", ""), bare.replace(",", ".")
        raise ValueError(f"the value {text} could be {plain} or {decimal}; write it as one of those")
    if not _SHAPES[mark or "."].fullmatch(bare) or not any(map(str.isdigit, bare)):
        written = " with a decimal comma, like the others" if mark == "," else ""
        raise ValueError(f"the value {text[:40]!r} is not a number{written}")
    return float(_with_point(bare, mark))


def canonical(text: str, mark: str | None) -> str:
    """One spelling for 1000, 1,000 and 1000.0. Other zeros stay, since version 3.10 is not 3.1."""
    bare = _bare(text)
    if bare.isdecimal() or not _SHAPES[mark or "."].fullmatch(bare):
        return bare
    whole, _, fraction = _with_point(bare, mark).partition(".")
    return f"{whole}.{fraction}" if fraction.strip("0") else whole


def _with_point(bare: str, mark: str | None) -> str:
    return bare.replace(".", "").replace(",", ".") if mark == "," else bare.replace(",", "")


def _bare(text: str) -> str:
    return _SPACING.sub("", text.strip()).replace("−", "-")
