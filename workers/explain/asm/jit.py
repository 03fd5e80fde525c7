"""The code that .NET's JIT ends up with, from its own listing of a warmed-up run."""

import re
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from workers.build.parallel import in_parallel
from workers.explain.asm.code import Code
from workers.explain.asm.flow import Instruction
from workers.explain.asm.frames import frame_bytes
from workers.explain.names import NAME_LIMIT
from workers.explain.tools import output_lines
from workers.languages.program import Function, Program
from workers.measure.cases import Case
from workers.measure.driver import patience_for
from workers.model.explain import CodeSize

LISTING_ENV = {"DOTNET_JitDisasm": "*", "DOTNET_JitDisasmDiffable": "1"}
# The driver warms up, finds no request on its channel, and ends.
SCRIPT = 'file=$(mktemp) && DOTNET_JitStdOutFile=$file timeout --signal=KILL "$@" >&2 && cat "$file"'
FINAL_TIERS = ("Tier1", "Tier1-OSR", "FullOpts", "MinOpts")
_TITLE = re.compile(r"; Assembly listing for method (.*) \(([^()]*)\)")
_TOTAL = re.compile(r"; Total bytes of code (\d{1,9})")
_LABEL = re.compile(r"(?:SHORT )?G_M\d+_IG\d+")
_INSTRUCTION = re.compile(r" {7,}([a-z]\S*) *(.*)")


def jit_code(programs: Sequence[Program], cases: Sequence[Case], budget: float) -> list[list[Code]]:
    """The methods of each arm, after one case of each benchmark."""
    chosen = {case.function.symbol: case for case in cases}.values()

    def methods(program: Program) -> dict[str, Code]:
        return {
            code.name: code
            for case in chosen
            if isinstance(function := program.find(case.function), Function)
            for code in _final(program, function, case.index, budget)
        }

    arms = in_parallel(methods, programs)
    # Whether one of the framework's methods gets promoted in time is partly luck.
    everywhere = set.intersection(*map(set, arms))
    return [
        [arm[name] for name in arm if name in everywhere or not name.startswith("System.")] for arm in arms
    ]


def _final(program: Program, function: Function, case: int, budget: float) -> list[Code]:
    command = program.timing_command(function, case, 0)
    argv = ["sh", "-c", SCRIPT, "sh", f"{patience_for(budget):.0f}", *command.argv]
    command = replace(command, argv=argv, env={**command.env, **LISTING_ENV})
    with tempfile.TemporaryFile(dir=program.session.spool) as channel:
        return list(read_listing(output_lines(program.session, command, function.name, channel)))


def read_listing(listing: Iterable[str]) -> Iterator[Code]:
    """Final tiers only, in the order of compilation."""
    name = None
    body: list[str] = []
    for line in listing:
        if title := _TITLE.fullmatch(line):
            wanted = title[2] in FINAL_TIERS and "benchbot" not in title[1].lower()
            name, body = (title[1][:NAME_LIMIT] if wanted else None), []
        elif name and (total := _TOTAL.match(line)):
            yield _method(name, body, int(total[1]))
            name = None
        elif name and (text := line.partition(";")[0].rstrip()) and text.split()[0] != "align":
            body.append(text)


def _method(name: str, body: Sequence[str], code_bytes: int) -> Code:
    used = {
        label.removeprefix("SHORT ") for line in body if line[-1] != ":" for label in _LABEL.findall(line)
    }
    labels = {label: f".L{number}" for number, label in enumerate(sorted(used, key=lambda x: (len(x), x)), 1)}
    lines, prologue, blocks, count = [], [], 0, 0
    for line in body:
        is_label = bool(_LABEL.fullmatch(line[:-1])) and line[-1] == ":"
        blocks += is_label
        if found := _INSTRUCTION.fullmatch(line):
            count += 1
            if blocks == 1:
                prologue.append(Instruction(count, found[1], found[2]))
        if not is_label or line[:-1] in used:
            lines.append(_LABEL.sub(lambda label: labels[label[0].removeprefix("SHORT ")], line.strip()))
    arm64 = any("[sp" in instruction.operands for instruction in prologue)
    frame = frame_bytes([*prologue, Instruction(count + 1, "ret", "")], arm64)
    return Code(
        name, "", "\n".join(lines), CodeSize(instructions=count, code_bytes=code_bytes, frame_bytes=frame)
    )
