"""Whether this machine can confine, build and time a job."""

import os
import shutil
import statistics
import tempfile
import threading
import time
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from app.operating.findings import Finding
from workers.build.proxy import PROGRAM
from workers.build.sandbox import Access, sandbox_problem
from workers.build.session import Command
from workers.build.toolchains import base_python
from workers.build.workspace import Workspace
from workers.model.errors import JobError
from workers.model.site import GIB, Site

# What it is for, how to ask its version, and Debian's package.
TOOLCHAINS = (
    ("C", "cc --version", "build-essential"),
    ("C++", "c++ --version", "build-essential"),
    ("Rust", "rustc --version", "rustc and cargo"),
    ("Go", "go version", "golang-go"),
    ("C#", "dotnet --version", "the .NET SDK"),
)
SANDBOX_FIX = (
    "Install bubblewrap, and allow unprivileged user namespaces. On Ubuntu 24.04: "
    "sysctl kernel.apparmor_restrict_unprivileged_userns=0"
)
CPU_FACTS = Path("/sys/devices/system/cpu")
# A file under CPU_FACTS, the value that makes timings steady, and the trouble otherwise.
TUNING = (
    ("cpu0/cpufreq/scaling_governor", "performance", "The clock speed follows the load."),
    ("intel_pstate/no_turbo", "1", "Turbo is on, so the clock speed follows the temperature."),
    ("cpufreq/boost", "0", "Boost is on, so the clock speed follows the temperature."),
)
NOISY_PERCENT = 5


def check_machine(site: Site) -> Iterator[Finding]:
    if problem := sandbox_problem():
        yield Finding("FAIL", "Sandbox", f"{problem}.", SANDBOX_FIX)
    else:
        yield Finding("ok", "Sandbox", "bubblewrap works.")
    if not shutil.which("git"):
        yield Finding("FAIL", "git", "It is not installed.", "Install git, and git-lfs for LFS files.")
    if site.allow_network and not shutil.which(PROGRAM):
        yield Finding("FAIL", "Proxy", f"{PROGRAM} is not installed.", "Install tinyproxy-bin.")
    yield _check_disk(site)
    try:
        yield from _check_toolchains(replace(site, sandbox=not problem))
    except JobError as error:
        yield Finding("FAIL", "Toolchains", error.message, "Check the limits, and BENCHBOT_TOOLCHAINS.")
    yield from check_tuning(CPU_FACTS)
    yield _check_noise()


def _check_disk(site: Site) -> Finding:
    nearest = next(path for path in (site.data_dir, *site.data_dir.parents) if os.path.lexists(path))
    if not os.access(nearest, os.W_OK):
        return Finding("FAIL", "Disk", f"{nearest} is not writable.", "Change BENCHBOT_DATA_DIR.")
    free, limit = shutil.disk_usage(nearest).free / GIB, site.limits.disk_bytes / GIB
    text = f"{free:.0f} GB are free, and a job may write {limit:.3g} GB."
    if free < limit:
        return Finding("warn", "Disk", text, "Free some space, or lower BENCHBOT_DISK_GB.")
    return Finding("ok", "Disk", text)


def _check_toolchains(site: Site) -> Iterator[Finding]:
    """Each is run as a job would run it, since a tool that works outside may not be visible inside."""
    with tempfile.TemporaryDirectory() as folder:
        trial = replace(site, data_dir=Path(folder, "data"))
        with Workspace(trial, Path(folder, "out"), lambda *_: None, threading.Event()) as workspace:
            session = workspace.session("this machine", Access(), None, {})
            python = session.check(Command([base_python(), "--version"]), "setup", "Python")
            yield Finding("ok", "Python", python.output.strip())
            for purpose, question, package in TOOLCHAINS:
                answer = session.run(Command(question.split()))
                if answer.ok:
                    yield Finding("ok", purpose, answer.output.strip().partition("\n")[0])
                else:
                    text = f"A job cannot run `{question}`."
                    fix = f"If jobs need it, install {package}, or add its folder to BENCHBOT_TOOLCHAINS."
                    yield Finding("warn", purpose, text, fix)


def check_tuning(facts: Path) -> Iterator[Finding]:
    for name, steady, trouble in TUNING:
        file = facts / name
        if file.exists() and file.read_text().strip() != steady:
            yield Finding(
                "warn", "Noise", trouble, f"echo {steady} | sudo tee {facts}/{name.replace('0', '*')}"
            )


def _check_noise() -> Finding:
    def lap() -> float:
        started = time.perf_counter()
        sum(range(300_000))
        return time.perf_counter() - started

    low, *_, high = deciles = statistics.quantiles([lap() for _ in range(100)], n=10)
    spread = 100 * (high - low) / statistics.median(deciles)
    text = (
        f"The middle 80% of 100 timings of one loop span {spread:.1f}%. The load is {os.getloadavg()[0]:.1f}."
    )
    if spread > NOISY_PERCENT:
        fix = "Jobs will take longer to reach a verdict. Stop other work, or use dedicated cores."
        return Finding("warn", "Noise", text, fix)
    return Finding("ok", "Noise", text)
