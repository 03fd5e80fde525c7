"""Markdown tables, printed a row at a time, and the findings against the targets."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field

from benchmarks.timing.rig import Timing

STEPS = ("queue", "fetch", "build", "measure", "explain", "render", "publish")
STEP_COLUMNS = ("Input", "Through", *map(str.capitalize, STEPS), "Total", "Against script", "Found")


@dataclass
class Sheet:
    # What the command line chose: the scales of the inputs, and flags for every job.
    scales: tuple[int, ...]
    flags: tuple[str, ...]
    everything: bool
    case: str = ""
    # By target: (case, what was measured, whether it is met).
    findings: dict[str, list[tuple[str, str, bool]]] = field(default_factory=dict)
    _columns: tuple[str, ...] = ()

    def start(self, case: str) -> None:
        self.case, self._columns = case, ()
        print(f"\n### {case}", flush=True)

    def row(self, columns: tuple[str, ...], *cells: object) -> None:
        if columns != self._columns:
            self._columns = columns
            print(f"\n| {' | '.join(columns)} |\n{'|---' * len(columns)}|")
        shown = (f"{cell:.2f}" if isinstance(cell, float) else str(cell) for cell in cells)
        print(f"| {' | '.join(shown)} |", flush=True)

    def steps(self, size: str, through: str, steps: Mapping[str, float], *rest: str) -> None:
        cells = (steps.get(step, "") for step in STEPS)
        self.row(STEP_COLUMNS, size, through, *cells, sum(steps.values()), *(rest or ("", "")))

    def job(self, size: str, through: str, timing: Timing, script_seconds: float = 0) -> None:
        ratio = f"{timing.total / script_seconds:.2f}x" if script_seconds else ""
        self.steps(size, through, timing.steps, ratio, _found(timing))

    def judge(self, target: str, measured: str, met: bool, detail: str = "") -> None:
        self.findings.setdefault(target, []).append((f"{self.case} {detail}".strip(), measured, met))

    def print_targets(self) -> None:
        self.start("Targets")
        for target, findings in self.findings.items():
            met = sum(finding[2] for finding in findings)
            shown = (f"{case}: {text if ok else f'**{text}**'}" for case, text, ok in findings)
            columns = ("Target", "Met", "Measured, with misses in bold")
            self.row(columns, target, f"{met} of {len(findings)}", "; ".join(shown))


def _found(timing: Timing) -> str:
    results = timing.results
    counts = Counter(str(row.verdict) for row in results.rows)
    counts["cases checked"] = sum(check.cases for check in results.checks if not results.rows)
    counts["profiled"], counts["disassembled"] = len(results.perf), len(results.asm)
    return ", ".join(f"{count:,} {what}" for what, count in counts.items() if count)
