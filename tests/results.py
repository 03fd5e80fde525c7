"""Results with defaults, for tests that need a report."""

from itertools import product

from workers.model.results import Arm, Machine, Results, Row

MACHINE = Machine(cpu="Example CPU 9", cores=8, arch="x86_64", isa=("avx2", "avx512f"), os="Linux 6.8")
ARMS = (
    Arm(name="Main", sha="a1" * 20, toolchain="CPython 3.11.7"),
    Arm(name="PR", sha="b2" * 20, toolchain="CPython 3.11.7"),
)


def row(name="parse", ratio=1.0, *, base=100.0, margin=0.004, **fields):
    """A measured comparison, with the verdict that its ratio suggests."""
    verdict = "same" if abs(ratio - 1) < 0.01 else "slower" if ratio > 1 else "faster"
    defaults = {
        "arm": "PR",
        "value": base * ratio,
        "base_error": base * 0.002,
        "error": base * 0.003,
        "low": ratio - margin,
        "high": ratio + margin,
        "verdict": verdict,
        "base_samples": [base * step for step in (0.99, 1, 1.01)],
        "samples": [base * ratio * step for step in (0.99, 1, 1.01)],
    }
    return Row(name=name, base=base, ratio=ratio, **defaults | fields)


def results(*rows, **fields):
    return Results(rows=rows, **{"arms": ARMS, "machine": MACHINE} | fields)


def sweep():
    """Twelve rows, in which only T=I8 is slower."""
    ratios = {("I8", 512): 1.2, ("I8", 2**16): 1.4, ("I8", 2**20): 1.6, ("I64", 512): 0.9}
    return results(
        *(
            row("scan", ratios.get((kind, size), 1.0), base=size * 2.0, params={"T": kind, "size": str(size)})
            for kind, size in product(["I128", "I16", "I64", "I8"], [2**20, 512, 2**16])
        )
    )
