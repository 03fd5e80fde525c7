"""Finds a native snippet's functions and parameters, without needing it to compile."""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass

from workers.languages.program import Function, Grid
from workers.model.errors import JobError

MAX_AXIS_VALUES = 1_000_000
COMMENT_OR_LITERAL = re.compile(
    r"//[^\n]*|/\*.*?(?:\*/|\Z)"
    r'|\b(?:u8|[uUL])?R"(?P<cpp>[^\s()\\]{0,16})\(.*?(?:\)(?P=cpp)"|\Z)'
    r'|\bb?r(?P<rust>#{0,16})".*?(?:"(?P=rust)|\Z)'
    r'|"(?:[^"\\]|\\.)*+"?'
    # After a digit, a quote separates thousands.
    r"|(?:\b(?:b|u8)|(?<![0-9a-fA-F]))'(?:\\.[^']{0,8}+'?|[^'\\])'",
    re.DOTALL,
)
# What stands in an unnamed namespace or a linkage block is still reachable from the top level.
LANDMARK = re.compile(
    r"(?P<open>\b(?:namespace|extern\s+0+)\s*\{)|[{}]|\b(?P<name>bench_\w+|check_\w+|setup|PARAMS|PARAMS_RANGE)\s*!?\s*\("
)
# A return type or `fn` before the name, and a body after the arguments, make a definition and not a call.
TYPE_BEFORE = re.compile(r"\b(?!(?:return|if|while|match|in)\b)\w+[\s*&>]+$")
BODY_AFTER = re.compile(r"[^()]{0,200}\)\s*(?:\{|->)")
BEFORE_BODY = re.compile(r"(?:[^;{}\[]|\[[^\]{}]{0,80}+\]){0,200}+\{")
SHIFT = re.compile(r"\(?1[uUlL]*\s*<<\s*(\d{1,2})\)?")
CLOSERS = {"(": ")", "[": "]", "{": "}"}


@dataclass(frozen=True)
class Axis:
    # Expressions as written, or whole numbers.
    values: Sequence[str] | range

    @property
    def labels(self) -> list[str]:
        return [_label(str(value)) for value in self.values]


@dataclass(frozen=True)
class Definition:
    symbol: str
    # {name: its declaration}, in order.
    arguments: Mapping[str, str]
    # The declaration before the name, and the part between the arguments and the body.
    prefix: str
    suffix: str
    start: int
    end: int


@dataclass(frozen=True)
class Source:
    code: str
    axes: Mapping[str, Axis]
    definitions: Sequence[Definition]
    setup: Definition | None

    def axes_of(self, definition: Definition) -> dict[str, Axis]:
        """A function is swept over its own arguments and those of `setup`."""
        names = {*definition.arguments, *(self.setup.arguments if self.setup else ())}
        return {name: axis for name, axis in self.axes.items() if name in names}

    def function(self, definition: Definition) -> Function:
        grid = Grid({name: axis.labels for name, axis in self.axes_of(definition).items()})
        kind, _, name = definition.symbol.partition("_")
        return Function(definition.symbol, name, grid, timed=kind == "bench")

    def only(self, kept: Collection[Definition]) -> str:
        """The code with the other benchmarks blanked out, so that lines keep their numbers."""
        code = self.code
        for other in self.definitions:
            if other not in kept:
                code = code[: other.start] + _blank(code[other.start : other.end]) + code[other.end :]
        return code


def read_source(code: str, rust: bool = False) -> Source:
    bare = COMMENT_OR_LITERAL.sub(lambda found: _blank(found[0], " " if found[0][0] == "/" else "0"), code)
    axes: dict[str, Axis] = {}
    definitions = []
    depth = position = previous_end = 0
    while found := LANDMARK.search(bare, position):
        position = found.end()
        if found["open"]:
            depth += depth > 0
            previous_end = position
        elif not (symbol := found["name"]):
            depth = max(0, depth + (1 if found[0] == "{" else -1))
        elif depth:
            typed = TYPE_BEFORE.search(bare, max(0, found.start() - 40), found.start())
            if symbol.startswith("bench_") and typed and BODY_AFTER.match(bare, position):
                raise JobError(
                    "config", f"{symbol} must stand at the top level, outside any namespace or module."
                )
        else:
            close = _closing(bare, position - 1)
            parts = list(_split(bare, position, close, angles=not symbol.startswith("PARAMS")))
            position = close
            if symbol.startswith("PARAMS"):
                name, *values = [_uncommented(code[start:end]) for start, end in parts] or [""]
                axes[name] = _axis(symbol, name, values)
            elif body := BEFORE_BODY.match(bare, close + 1):
                position = _closing(bare, body.end() - 1) + 1
                start = _declaration_start(bare, previous_end, found.start(), rust)
                arguments = _arguments([bare[start:end].strip() for start, end in parts], rust)
                prefix, suffix = bare[start : found.start()], body[0][:-1]
                definitions.append(Definition(symbol, arguments, prefix, suffix, start, position))
            previous_end = position
    for definition in definitions:
        for name in definition.arguments:
            if name not in axes:
                example = f"PARAMS{'!' * rust}({name}, 10, 1000);"
                raise JobError(
                    "config", f"The argument {name} of {definition.symbol} needs values: {example}"
                )
    setup = next((each for each in definitions if each.symbol == "setup"), None)
    return Source(code, axes, [each for each in definitions if each is not setup], setup)


def _axis(macro: str, name: str, values: Sequence[str]) -> Axis:
    if macro == "PARAMS" and values:
        return Axis(values)
    try:
        first, stop = (int(_label(value), 0) for value in values)
    except ValueError:
        forms = "PARAMS(name, value, ...) or, with plain numbers, PARAMS_RANGE(name, first, stop)"
        raise JobError("config", f"The parameter {name} must be written as {forms}.") from None
    if not 0 < stop - first <= MAX_AXIS_VALUES:
        raise JobError("config", f"The parameter {name} must have from 1 to {MAX_AXIS_VALUES:,} values.")
    return Axis(range(first, stop))


def _arguments(declarations: Sequence[str], rust: bool) -> dict[str, str]:
    pattern = r"(\w+)\s*:" if rust else r"(\w+)\s*(?:\[[^\]]*\]\s*)?(?:=.*)?$"
    named = ((re.search(pattern, text, re.DOTALL), text) for text in declarations if text != "void")
    return {found[1] if found else text: text for found, text in named}


def _declaration_start(bare: str, after: int, name: int, rust: bool) -> int:
    """Just past the previous statement, block or preprocessor line."""
    endings = r"[;}](?![^\[\]]*\])" if rust else r"[;}]|^[ \t]*#(?:.*\\\n)*.*$"
    return after + max((end.end() for end in re.finditer(endings, bare[after:name], re.MULTILINE)), default=0)


def _closing(bare: str, opening: int) -> int:
    opener, depth = bare[opening], 0
    for found in re.compile(f"[{re.escape(opener + CLOSERS[opener])}]").finditer(bare, opening):
        depth += 1 if found[0] == opener else -1
        if depth == 0:
            return found.start()
    return len(bare)


def _split(bare: str, start: int, end: int, angles: bool) -> Iterator[tuple[int, int]]:
    """The spans between top-level commas. `angles` is for types, where < and > are brackets."""
    depth = 0
    for position in range(start, end + 1):
        character = bare[position] if position < end else ","
        depth += (character in "([{" + "<" * angles) - (character in ")]}" + ">" * angles)
        if character == "," and depth <= 0:
            if bare[start:position].strip():
                yield start, position
            start = position + 1


def _label(expression: str) -> str:
    if shift := SHIFT.fullmatch(expression):
        return str(1 << int(shift[1]))
    if re.fullmatch(r"\d[\d_']*", expression):
        return re.sub("[_']", "", expression)
    return expression[1:-1] if re.fullmatch(r'".*"', expression) else expression


def _uncommented(text: str) -> str:
    return COMMENT_OR_LITERAL.sub(lambda found: "" if found[0][0] == "/" else found[0], text).strip()


def _blank(text: str, filler: str = " ") -> str:
    return re.sub(r"[^\n]", filler, text)
