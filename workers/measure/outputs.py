"""Compares what a function returns on each arm, outside any timed region."""

import math
import os
import re
import select
import tempfile
from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass
from itertools import takewhile
from operator import eq
from pathlib import Path

from workers.build.parallel import in_parallel
from workers.build.untrusted_files import MAX_READ_BYTES
from workers.languages.program import Function, Program
from workers.model.errors import JobError
from workers.model.results import Difference, OutputCheck, Outputs

UNCHECKED = "?"
# What a benchmark that returns nothing gives; two of them being equal shows nothing.
NOTHING = "=None"
# A result with little entropy can repeat by chance, so a difference must survive this many more baselines.
BASELINE_REPEATS = 6
MAX_CRASHES = 20
SHOWN_DIFFERENCES = 3
SHOWN_CHARACTERS = 200
TOKEN = re.compile(
    r"""("(?:[^"\\]|\\.)*+"|'(?:[^'\\]|\\.)*+'|#\w++|-?\d++(?:\.\d++)?(?:e[-+]?\d++)?)""", re.I
)
FLOAT = re.compile(r"-?\d+(?=[.e])(?:\.\d+)?(?:e[-+]?\d+)?", re.I)


@dataclass(frozen=True)
class Compared:
    check: OutputCheck
    # By case, counted from the start of the range.
    outputs: Sequence[Outputs]
    # Set when every case fails alike on both arms, which is more likely a mistake than a proof.
    always_fails: str | None = None


def compare_outputs(
    arms: Sequence[tuple[Program, Function]], cases: range, tolerance: float, patience: float
) -> list[Compared]:
    """Each later arm against the first."""
    (base_program, base_function), *others = arms
    base, *results = in_parallel(lambda arm: collect(*arm, cases, 1, patience), arms)
    known = [line != UNCHECKED and not (base_function.timed and line == NOTHING) for line in base]
    verdicts = [_judge(base, result, known, tolerance) for result in results]
    for seed in range(2, 2 + BASELINE_REPEATS):
        if not any("differ" in verdict for verdict in verdicts):
            break
        again = collect(base_program, base_function, cases, seed, patience)
        if "differ" in _judge(base, again, known, tolerance):
            # Among many cases, some random ones would always repeat by chance, so none is trusted.
            verdicts = [
                ["unchecked" if each == "differ" else each for each in verdict] for verdict in verdicts
            ]
    compared = []
    for (program, _), result, verdict in zip(others, results, verdicts, strict=True):
        always_fails = (
            base[0][1:SHOWN_CHARACTERS] if base == result and all(line[:1] == "!" for line in base) else None
        )
        verdict = ["unchecked"] * len(cases) if always_fails else verdict
        differing = [index for index, each in enumerate(verdict) if each == "differ"]
        first = tuple(
            _difference(dict(base_function.cases[cases[index]]), base[index], result[index])
            for index in differing[:SHOWN_DIFFERENCES]
        )
        check = OutputCheck(
            name=base_function.name,
            arm=program.side.arm.name,
            cases=len(cases),
            differing=len(differing),
            unchecked=verdict.count("unchecked"),
            first=first,
            expected=program.side.arm.runtime != base_program.side.arm.runtime,
        )
        compared.append(Compared(check, verdict, always_fails))
    return compared


def collect(program: Program, function: Function, cases: range, seed: int, patience: float) -> list[str]:
    """One line per case. A crash is that case's output, and a new process takes the rest."""
    lines: list[str] = []
    for _ in range(MAX_CRASHES):
        written, ending = _run(program, function, cases[len(lines) :], seed, patience)
        lines += written
        if len(lines) >= len(cases) or ending is None:
            break
        lines.append(f"!{ending}")
        if len(lines) == len(cases):
            break
    return (lines + [UNCHECKED] * len(cases))[: len(cases)]


def same_within(base: str, value: str, tolerance: float) -> bool:
    """Floats may differ by the relative tolerance; integers, strings and structure may not."""
    if base == value or not tolerance:
        return base == value
    left, right = TOKEN.split(base), TOKEN.split(value)
    return len(left) == len(right) and all(
        a == b
        or bool(
            FLOAT.fullmatch(a) and FLOAT.fullmatch(b) and math.isclose(float(a), float(b), rel_tol=tolerance)
        )
        for a, b in zip(left, right, strict=True)
    )


def _run(
    program: Program, function: Function, cases: range, seed: int, patience: float
) -> tuple[list[str], str | None]:
    """The whole lines that a process wrote, and how it crashed, if it did."""
    session = program.session
    with (
        tempfile.TemporaryFile(dir=session.spool) as channel,
        Path(os.devnull).open("wb") as nowhere,
        session.private_tmp() as tmp,
    ):
        command = program.outputs_command(function, cases, seed).with_env(tmp)
        with closing(session.spawn(command, nowhere.fileno(), nowhere.fileno(), channel.fileno())) as answer:
            size = -1
            while size < (size := os.fstat(channel.fileno()).st_size):
                if select.select([answer], [], [], patience)[0]:
                    break
            else:
                arm = program.side.arm.name
                raise JobError("measure", f"{function.name} did not return within {patience:.0f} s on {arm}.")
            ended = session.wait(answer)
        channel.seek(0)
        written = channel.read(MAX_READ_BYTES)
    # Each arm lives in its own folder, and a path to it is no difference.
    lines = written.decode(errors="replace").replace(str(program.side.root), "").split("\n")[:-1]
    return lines, str(ended) if ended.code and len(written) < MAX_READ_BYTES else None


def _judge(
    base: Sequence[str], lines: Sequence[str], known: Sequence[bool], tolerance: float
) -> list[Outputs]:
    verdicts: list[Outputs] = []
    for left, right, comparable in zip(base, lines, known, strict=True):
        if right == UNCHECKED or not comparable:
            # That one side raised and the other did not needs no comparable value.
            raised_alone = left.startswith("!") != right.startswith("!")
            verdicts.append("differ" if raised_alone else "unchecked")
        else:
            verdicts.append("same" if same_within(left, right, tolerance) else "differ")
    return verdicts


def _difference(params: dict[str, str], base: str, value: str) -> Difference:
    """Long results are shown from just before the first place where they differ."""
    shared = sum(1 for _ in takewhile(bool, map(eq, base, value)))
    start = max(0, shared - SHOWN_CHARACTERS // 4) if shared > SHOWN_CHARACTERS // 2 else 0

    def shown(line: str) -> str:
        text = {"=": line[1:], "!": f"fails: {line[1:]}"}.get(line[:1], "returns normally")
        return (
            "…" * (start > 0)
            + text[start : start + SHOWN_CHARACTERS]
            + "…" * (len(text) > start + SHOWN_CHARACTERS)
        )

    return Difference(params=params, base=shown(base), value=shown(value))
