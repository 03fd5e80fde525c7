"""Running a local job: progress on standard error, the table on standard output."""

import os
import shutil
import signal
import tempfile
import threading
import time
from pathlib import Path

from rich.console import Console
from rich.live import Live
from rich.text import Text

from app.bot.grammar.reproduce import REPRODUCE_FILE, reproduce_command
from app.local.delivery import deliver
from templates.markdown import one_line
from templates.report import write_reports
from templates.terminal import print_report
from workers.build.locks import machine_lock
from workers.build.sandbox import sandbox_problem
from workers.job import run_job
from workers.model.results import Results
from workers.model.site import Site
from workers.model.spec import JobSpec


def make_data_dir() -> Path:
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "benchbot")
    folder = Path(os.environ.get("BENCHBOT_DATA_DIR") or cache).expanduser().resolve() / "compare"
    # Mirrors are readable by all for the sandbox's sake, so this is what keeps private code private.
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    return folder


def run_here(spec: JobSpec, data_dir: Path, out: Path | None, *, sandbox: bool, emulate: str | None) -> bool:
    """Whether anything was measured."""
    log = Console(stderr=True, markup=False, highlight=False, emoji=False, soft_wrap=True)
    if problem := sandbox_problem() if sandbox else "--no-sandbox was given":
        log.print(f"Running without a sandbox: {problem}.")
    site = Site(
        data_dir,
        sandbox=not problem,
        emulate=emulate,
        allow_network=True,
        allow_profiling=True,
        machine_lock=machine_lock(),
    )
    runs = data_dir / "runs"
    runs.mkdir(exist_ok=True)
    folder = Path(tempfile.mkdtemp(dir=runs, prefix=time.strftime("%Y%m%d-%H%M%S-")))
    try:
        results = _measure(spec, site, folder, log)
    except BaseException:
        shutil.rmtree(folder, ignore_errors=True)
        raise
    write_reports(results, folder)
    (folder / REPRODUCE_FILE).write_text(reproduce_command(spec) + "\n", encoding="utf-8")
    try:
        # Before printing, which ends the program if a pipe's reader has gone.
        folder = deliver(folder, out) if out else folder
    finally:
        print_report(results, Console())
        log.print(f"Results, reports and logs: {folder}")
    found = results.asm or results.costmodel or any(row.value is not None for row in results.rows)
    return results.failure is None and bool(found)


def _measure(spec: JobSpec, site: Site, folder: Path, log: Console) -> Results:
    cancel = threading.Event()
    for stop in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(stop, lambda *_: cancel.set())
    steps: list[str] = []

    # No animation: it would take processor time from the benchmark.
    with Live(console=log, auto_refresh=False, transient=True) as line:

        def progress(step: str, detail: str) -> None:
            if log.is_terminal:
                line.update(Text(f"{step}: {one_line(detail)}", "dim", no_wrap=True), refresh=True)
            elif step not in steps[-1:]:
                steps.append(step)
                log.print(f"{step}...")

        return run_job(spec, site, folder, progress, cancel)
