"""Runs `run_job` in a process of its own, as the current user or, from root, as an ordinary one."""

import json
import pickle
import signal
import subprocess
import sys
import sysconfig
import threading
from dataclasses import replace
from pathlib import Path

import psutil

from tests.repos import Repo
from workers.job import run_job
from workers.model.errors import JobCancelledError
from workers.model.results import LOG_FILE, RESULTS_FILE, Results
from workers.model.site import Limits, Site
from workers.model.spec import ArmSpec, Commit, JobSpec, Options, Snippet

ROOT = Path(__file__).parents[4]
ORDINARY_USER = 54321
CANCELLED = 3
SECRET = "harmless-marker-4711"
# In C, because a Python job with a build step installs pip from an index.
QUIET_SNIPPET = Snippet(language="c", code="int bench_nothing(void) { return 1; }")


class Machine:
    """A runner's data folder, and a repository with a base and a PR."""

    def __init__(self, folder, user):
        self.folder = folder
        self.user = user
        self.data = folder / "data"
        self.repo = Repo(folder / "repo", {"side": "base"})
        self.base = self.repo.git("rev-parse", "HEAD")
        self.head = self.repo.commit({"side": "pr"})
        self.clone_url = str(self.repo.path)
        self.started = []

    def start(self, config="", snippet=QUIET_SNIPPET, *, both=False, options=None, limits=None, **site):
        self.out = self.folder / f"out{len(self.started)}"
        arms = [ArmSpec(name="Main", commit=Commit(sha=self.base))] * both
        spec = JobSpec(
            repo="owner/name",
            clone_url=self.clone_url,
            arms=(*arms, ArmSpec(name="PR", commit=Commit(sha=self.head), scope="pr-1")),
            snippet=snippet,
            options=Options(budget_seconds=0.2, layout=False, **options or {}),
            config=config,
        )
        order = self.out.with_suffix(".order")
        site = replace(Site(self.data, limits=Limits(**limits or {})), **site)
        order.write_bytes(pickle.dumps((spec, site, self.out)))
        env = {"PATH": "/usr/bin:/bin", "HOME": str(self.folder), "BENCHBOT_RUNNER_TOKEN": SECRET}
        env["PYTHONPATH"] = f"{ROOT}:{sysconfig.get_path('purelib')}"
        if self.user:
            subprocess.run(["chown", "-R", "-h", str(self.user), self.folder], check=True)
        # An ordinary user may not be able to reach root's interpreter.
        command = ["/usr/bin/python3" if self.user else sys.executable, "-m", __name__, order]
        identity = {"user": self.user, "group": self.user, "extra_groups": []} if self.user else {}
        self.started.append(psutil.Popen(command, cwd=self.folder, env=env, **identity))
        return self.started[-1]

    def run(self, *arguments, **options):
        assert self.start(*arguments, **options).wait(120) == 0
        return self.results

    @property
    def results(self):
        return Results.model_validate_json((self.out / RESULTS_FILE).read_text())

    @property
    def log(self):
        return (self.out / LOG_FILE).read_text() if (self.out / LOG_FILE).exists() else ""

    def artifacts(self):
        return b"".join(path.read_bytes() for path in self.out.rglob("*") if path.is_file())


def shell_snippet(script):
    """Runs the script, then fails with its output, which so reaches the log or the results."""
    call = f"exit(system({json.dumps('exec >&2; ' + script)}) + 1)"
    return Snippet(language="c", code=f"#include <stdlib.h>\nint bench_shell(void) {{ {call}; }}")


def step(name, script):
    return f"{name} = '''\n{script}\n'''\n"


def alive(processes):
    def runs(process):
        try:
            return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return False

    return list(filter(runs, processes))


if __name__ == "__main__":
    cancel = threading.Event()
    signal.signal(signal.SIGTERM, lambda *_: cancel.set())
    spec, site, out = pickle.loads(Path(sys.argv[1]).read_bytes())
    try:
        run_job(spec, site, out, lambda *_: None, cancel)
    except JobCancelledError:
        sys.exit(CANCELLED)
