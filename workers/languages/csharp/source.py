"""Just enough reading of C# to find a snippet's benchmark methods and to explain the compiler's errors."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from workers.model.spec import SNIPPET_FILES

FILE = SNIPPET_FILES["csharp"]
NOT_CODE = re.compile(
    r"""//[^\n]*+|/\*.*?(?:\*/|\Z)|("{3,}+).*?(?:\1|\Z)|@\$?"(?:[^"]|"")*+"?"""
    r"""|"(?:[^"\\\n]|\\.)*+"?|'(?:[^'\\\n]|\\.){1,10}+'""",
    re.DOTALL,
)
BRACKET_OR_END = re.compile(r"[\[\](){};]|=>")
MARK = re.compile(r"[\[,.]\s*+(Benchmark|Check)(?:Attribute)?\s*+[\](,]")
ERROR = re.compile(rf"^{re.escape(FILE)}\((\d+),(\d+)\): error (CS\d+): (.*)$", re.MULTILINE)
MAIN = re.compile(r"\bstatic\s[\w\s<>.]{0,80}\bMain\s*\(")
USING = re.compile(r"\busing\s++((?:BenchmarkDotNet|Perfolizer)(?:\.\w++)*+)\s*+;")
# How BenchmarkDotNet names the types that the layer leaves out.
FOREIGN_NAME = re.compile(
    r"\w*(Diagnoser|Profiler|Job|Exporter|Column|Validator|Toolchain|Orderer)(Config)?(Attribute)?"
    r"|(Manual|Default|Debug\w*|I)Config|Config(Attribute|Options)|Gc(Server|Concurrent|Force)Attribute"
    r"|(Core|Clr|Mono|NativeAot)Runtime|Summary(Style)?|HardwareCounter(sAttribute)?|Benchmark[A-Z]\w*"
    r"|(Outliers|MemoryRandomization|RunOncePerIteration|\w+Filter|StopOnFirstError)Attribute"
)
UNKNOWN_NAME, UNKNOWN_MEMBER = ("CS0246", "CS0103"), ("CS0234", "CS0117")
LAYER_OWNER = re.compile(r"BenchmarkDotNet.*|Benchmark(Runner|Switcher)|RuntimeMoniker|Column|\w+Attribute")


@dataclass(frozen=True)
class Method:
    name: str
    # Benchmark or Check.
    mark: str
    # From its first attribute to the end of its body.
    span: range


@dataclass(frozen=True)
class Diagnostic:
    offset: int
    # The compiler's line, and under it the snippet's.
    text: str
    # The part of BenchmarkDotNet that it misses, if that is the cause.
    unsupported: str | None


class Source:
    def __init__(self, code: str) -> None:
        self.code = code
        self._bare = NOT_CODE.sub(lambda found: _blank(found[0]), code)

    def companion(self) -> str:
        """Makes every `using` of BenchmarkDotNet valid, and the snippet a program with or without a Main."""
        spaces = "".join(f"namespace {space} {{ }}\n" for space in USING.findall(self._bare))
        # Top-level statements take precedence over this one.
        main = "static class BenchbotEntry { static void Main() { } }\n"
        return spaces if MAIN.search(self._bare) else spaces + main

    def methods(self) -> Iterator[Method]:
        """A member begins after the last brace or semicolon outside brackets."""
        start = depth = 0
        header: list[int] = []
        method: tuple[str, str] | None = None
        arrow = False
        for token in BRACKET_OR_END.finditer(self._bare):
            text = token[0]
            arrow = arrow or (text == "=>" and not depth)
            if text == "(" and not depth and not method:
                header.append(token.start())
            elif text in ("{", "=>") and not depth and not method and header:
                method = self._named(start, header[-1])
            if text in "([" or (text == "{" and (depth or method)):
                depth += 1
            elif text in ")]}" and depth:
                depth -= 1
                if depth or text != "}" or arrow:
                    continue
            if not depth and text in "{};":
                if method:
                    yield Method(*method, range(start, token.end()))
                start, header, method, arrow = token.end(), [], None, False

    def without(self, methods: Sequence[Method]) -> str:
        """Each method gives way to an empty, numbered one. Lines keep their numbers."""
        code = self.code
        for number, method in sorted(enumerate(methods), key=lambda each: -each[1].span.start):
            marks = f"[BenchmarkDotNet.Attributes.{method.mark}, Benchbot.Uncompiled({number})]"
            start, stop = self._bare.index("[", method.span.start), method.span.stop
            code = f"{code[:start]}{marks} void {method.name}() {{ }}{_blank(code[start:stop])}{code[stop:]}"
        return code

    def diagnostics(self, output: str) -> list[Diagnostic]:
        lines = self.code.split("\n")
        found = []
        for error in list(ERROR.finditer(output))[:200]:
            row = min(int(error[1]), len(lines)) - 1
            offset = sum(map(len, lines[:row])) + row + int(error[2]) - 1
            text = f"{error[0]}\n    {lines[row].strip()}"
            found.append(Diagnostic(offset, text, _unsupported(error[3], error[4])))
        return found

    def _named(self, start: int, parenthesis: int) -> tuple[str, str] | None:
        mark = MARK.search(self._bare, start, parenthesis)
        name = re.search(r"(\w+)\s*(<[^<>]*>\s*)?$", self._bare[max(start, parenthesis - 200) : parenthesis])
        return (name[1], mark[1]) if mark and name and "[" in self._bare[start : mark.end()] else None


def _blank(text: str) -> str:
    return re.sub(r"[^\n]", " ", text)


def _unsupported(code: str, message: str) -> str | None:
    names: list[str] = re.findall(r"'([^']*)'", message)
    if code in UNKNOWN_NAME and FOREIGN_NAME.fullmatch(names[0]):
        return f"[{names[0].removesuffix('Attribute')}]" if names[0].endswith("Attribute") else names[0]
    if code in UNKNOWN_MEMBER:
        member, owner = names[:2] if code == "CS0234" else names[1::-1]
        return f"{owner}.{member}" if LAYER_OWNER.fullmatch(owner) else None
    return None
