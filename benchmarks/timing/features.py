"""Each feature through the interfaces that offer it, cold and warm."""

import json
import random
import shlex
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import httpx

from app.children import BENCHBOT
from benchmarks.timing import inputs
from benchmarks.timing.inputs import Input
from benchmarks.timing.rig import Timing, open_rig
from benchmarks.timing.script import shell
from benchmarks.timing.sheet import Sheet

LONG_JOB_SECONDS = 20
SMALL_COST_MODEL = "aarch64-fp16"


def feature(make: Callable[[int], Input], sheet: Sheet, budget: float | None = None) -> None:
    """`budget` shortens a case that could take minutes, unless the command line gives one."""
    flags = sheet.flags or (("-budget", str(budget)) if budget else ())
    for scale in sheet.scales:
        size = " ".join([f"{scale}x", *flags])
        time_input(make(scale), sheet, size, flags, cli=scale == 1 or sheet.everything)


def time_input(given: Input, sheet: Sheet, size: str, flags: tuple[str, ...], cli: bool = True) -> None:
    assert given.script
    with open_rig(given) as rig:
        script = rig.script()
        sheet.steps(size, f"script ({given.script.tool})", script)
        interfaces = {"comment": rig.comment} | ({"CLI": rig.compare} if cli else {})
        for name, run in interfaces.items():
            cold = run(*flags)
            sheet.job(size, f"{name}, cold", cold, sum(script.values()))
            warm = run(*flags)
            sheet.job(size, f"{name}, warm", warm, sum(script.values()))
            if name == "comment":
                _judge(sheet, size, cold, warm, script, builds=bool(given.script.build))


def _judge(
    sheet: Sheet, size: str, cold: Timing, warm: Timing, script: dict[str, float], builds: bool
) -> None:
    whole = sum(script.values())
    ratios = {("Warm, against the script", 0.2): warm.total / whole}
    if builds:
        ratios["Cold, the builds", 1.1] = cold.spent("build") / script["build"]
    ratios["Cold, the rest", 0.5] = (cold.total - cold.spent("build")) / (whole - script["build"])
    for (name, limit), ratio in ratios.items():
        # Being quick counts only with a verdict.
        rows = (warm if name.startswith("Warm") else cold).results.rows
        unsure = "builds" not in name and any(row.verdict == "unsure" for row in rows)
        measured = f"{ratio:.2f}x{', unsure' if unsure else ''}"
        sheet.judge(f"{name}: at most {limit}x", measured, ratio <= limit and not unsure, size)
    other = warm.total - warm.spent("build", "measure", "explain")
    met = other < 2 and (warm.total <= LONG_JOB_SECONDS or other < warm.total / 10)
    target = "Neither building nor measuring, warm: under 2 s, and under 10% of a job over 20 s"
    sheet.judge(target, f"{other:.2f} s", met, size)


def cost_model(sheet: Sheet) -> None:
    """The runner's own LLVM stands for both sides. The project is built, and its suite is not run."""
    with open_rig(replace(inputs.command_suite(1), flags=("-costmodel",))) as rig:
        for warmth in ("cold", "warm"):
            sheet.job(
                SMALL_COST_MODEL, f"comment, {warmth}", rig.comment("--filter", f"{SMALL_COST_MODEL}/*")
            )
        if max(sheet.scales) > 1:
            sheet.job("every cell", "CLI, cold", rig.compare())
    script = [sys.executable, str(Path(__file__).parents[1] / "costmodel.py"), "--sample=10"]
    plain = subprocess.check_output([*script, f"--configuration={SMALL_COST_MODEL}"], text=True)
    print(f"\nOne side, against a process for each cell:\n\n```\n{plain}```")


def report(sheet: Sheet) -> None:
    for scale in sheet.scales:
        rows, noise = 200 * scale, random.Random(1)
        with tempfile.TemporaryDirectory() as name:
            folder = Path(name)
            for side in ("base", "head"):
                (folder / side).mkdir()
                for run in range(10):
                    values = [
                        {"name": f"row{row}", "value": noise.gauss(100, 1), "unit": "ns"}
                        for row in range(rows)
                    ]
                    (folder / side / f"{run}.json").write_text(json.dumps(values))
            command = shlex.join([*BENCHBOT, "report", "base", "head", "--out", "out"])
            columns = ("Rows, of 10 runs a side", "CLI, first", "CLI, again")
            sheet.row(columns, rows, shell(command, folder), shell(command, folder))


def pages(sheet: Sheet) -> None:
    for scale in sheet.scales:
        with open_rig(inputs.sweep(scale)) as rig, httpx.Client(trust_env=False) as client:
            archive, root = rig.comment("-budget", "0.1").artifacts, rig.fleet.url
            files = archive.removesuffix(".zip")
            addresses = {
                "dashboard": root,
                "job": f"{root}/jobs/{files.rpartition('/')[2]}",
                "report": f"{files}/report.html",
                "zip": archive,
                "metrics": f"{root}/metrics",
            }
            for page, address in addresses.items():
                first, *later = (_milliseconds(client, address) for _ in range(11))
                columns = ("Rows", "Page, over HTTP", "First, ms", "Median of 10 more, ms")
                sheet.row(columns, 2 * scale, page, first, statistics.median(later))


def _milliseconds(client: httpx.Client, address: str) -> float:
    started = time.monotonic()
    client.get(address).raise_for_status()
    return 1000 * (time.monotonic() - started)
