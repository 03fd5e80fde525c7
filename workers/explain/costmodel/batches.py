"""Readings of many cells from a few processes. A cell that stops a tool is set aside, and the rest go on."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import TypeVar

from workers.build.parallel import in_parallel
from workers.explain.costmodel import assembly
from workers.explain.costmodel.configurations import Configuration
from workers.explain.costmodel.ir import Cell, module
from workers.explain.costmodel.tools import Outcome, Tools
from workers.model.costmodel import Reading

# Printing a call makes opt walk its whole module, so larger batches are slower.
BATCH_CELLS = 500
# Failures come in runs, and each one costs reading the batch again.
CELLS_AFTER_A_FAILURE = 32
MAX_TEXT = 20_000
COST_KINDS = ("code-size", "throughput", "latency", "size-latency")
GLOBAL_ISEL = ("-global-isel", "-global-isel-abort=2")

_HEADING = re.compile(r"^.* for function 'f(\d+)':?$", re.MULTILINE)
_COST = re.compile(r"Cost Model: (?:Found an estimated cost of (\d{1,15}) )?.*?for instruction: +(\S+)")
_FALLBACK = re.compile(r"used fallback path for f(\d+)")
_CULPRIT = re.compile(r"""Running pass .* on function ['"]@?f(\d+)['"]""")
_COMPLAINT = re.compile(r"(?:LLVM ERROR|error): (.*)|(Assertion .*)")
# What differs between one batch and another.
_INCIDENTAL = re.compile(r"0x[0-9a-f]{6,}:?|\S+\.ll:[\d:]+|\bf\d+\b")

Found = TypeVar("Found")


@dataclass(frozen=True)
class Failed:
    reason: str


def read_cells(
    tools: Tools, configuration: Configuration, cells: Sequence[Cell], batch_cells: int = BATCH_CELLS
) -> list[Reading]:
    batches = [cells[start : start + batch_cells] for start in range(0, len(cells), batch_cells)]
    read = in_parallel(_Reader(tools, configuration).read, batches)
    return [reading for batch in read for reading in batch]


@dataclass(frozen=True)
class _Reader:
    tools: Tools
    configuration: Configuration

    def read(self, cells: Sequence[Cell]) -> list[Reading]:
        fields: dict[Cell, dict[str, object]] = {cell: {} for cell in cells}
        # Each step is tried only on the cells that got through the one that it depends on.
        costed = []
        for cell, cost in self._costs(COST_KINDS[0], cells):
            if isinstance(cost, Failed):
                fields[cell]["unsupported"] = cost.reason
            elif cost[0] is None:
                fields[cell] |= {"cost_output": cost[1], "unsupported": "opt: the cost is invalid"}
            else:
                fields[cell] |= {"code_size": cost[0], "cost_output": cost[1]}
                costed.append(cell)
        for kind in COST_KINDS[1:]:
            for cell, cost in self._costs(kind, costed):
                fields[cell][kind.replace("-", "_")] = None if isinstance(cost, Failed) else cost[0]
        compiled = []
        for cell, code in self._each("llc", (), costed, self._parse_code):
            if isinstance(code, Failed):
                fields[cell]["unsupported"] = code.reason
            else:
                fields[cell] |= {"size": code[0], "asm": code[1]}
                compiled.append(cell)
        wanted = compiled if self.configuration.global_isel else []
        for cell, code in self._each("llc", GLOBAL_ISEL, wanted, self._parse_code):
            if not isinstance(code, Failed):
                fields[cell] |= {"gisel_size": code[0], "gisel_asm": code[1]}
        return [Reading.model_validate(fields[cell]) for cell in cells]

    def _costs(
        self, kind: str, cells: Sequence[Cell]
    ) -> Iterator[tuple[Cell, tuple[int | None, str] | Failed]]:
        return self._each("opt", ("-passes=print<cost-model>", f"-cost-kind={kind}"), cells, _parse_costs)

    def _parse_code(self, outcome: Outcome) -> dict[int, tuple[int, str]]:
        fallbacks = set(map(int, _FALLBACK.findall(outcome.messages)))
        found = {}
        for number, lines in assembly.functions(outcome.asm):
            if number not in fallbacks:
                size, listing = assembly.count(lines, self.configuration.architecture)
                found[number] = size, listing[:MAX_TEXT]
        return found

    def _each(
        self,
        tool: str,
        flags: Sequence[str],
        cells: Sequence[Cell],
        parse: Callable[[Outcome], Mapping[int, Found]],
    ) -> Iterator[tuple[Cell, Found | Failed]]:
        waiting = [cells] if cells else []
        # Cells that a tool got past before it stopped, and whose output was lost with it.
        passed: list[Cell] = []
        while waiting:
            batch = waiting.pop()
            outcome = self.tools.run(tool, [*self.configuration.flags, *flags], module(batch), len(batch))
            named = _CULPRIT.search(outcome.messages)
            if outcome.ok:
                found = parse(outcome)
                silent = Failed(f"{tool}: no output")
                yield from ((cell, found.get(number, silent)) for number, cell in enumerate(batch))
            elif len(batch) == 1 or (named and int(named[1]) < len(batch)):
                place = int(named[1]) if named and len(batch) > 1 else 0
                yield batch[place], Failed(f"{tool}: {_complaint(outcome.messages)}")
                passed += batch[:place]
                rest = batch[place + 1 :]
                waiting += filter(None, [rest[CELLS_AFTER_A_FAILURE:], rest[:CELLS_AFTER_A_FAILURE]])
            else:
                waiting += [batch[len(batch) // 2 :], batch[: len(batch) // 2]]
            if passed and not waiting:
                waiting, passed = [passed], []


def _parse_costs(outcome: Outcome) -> dict[int, tuple[int | None, str]]:
    """Each function's total, less its return, and the lines that it came from."""
    _, *pieces = _HEADING.split(outcome.messages)
    found = {}
    for number, text in zip(pieces[::2], pieces[1::2], strict=True):
        costs = [cost for cost, first_word in _COST.findall(text) if first_word != "ret"]
        if costs:
            found[int(number)] = sum(map(int, costs)) if all(costs) else None, text.strip()[:MAX_TEXT]
    return found


def _complaint(messages: str) -> str:
    found = _COMPLAINT.search(messages)
    return " ".join(_INCIDENTAL.sub("", found[1] or found[2]).split())[:200] if found else "crashed or hung"
