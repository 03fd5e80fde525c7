"""One input on the GitHub stand-in, with a server, a runner and a clone whose caches all start empty."""

import os
import sqlite3
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from app.bot.grammar.reproduce import REPRODUCE_FILE
from app.children import BENCHBOT
from app.demo.fleet import Fleet
from app.demo.forge import Comment, Forge
from app.demo.replies import is_final, results_at, zip_links
from benchmarks.timing.inputs import Input
from benchmarks.timing.script import run_script, shell
from workers.build.sandbox import sandbox_problem
from workers.model.results import RESULTS_FILE, Results

PATIENCE_SECONDS = 600


@dataclass(frozen=True)
class Timing:
    steps: dict[str, float]
    results: Results
    # The zip's address after a comment, and the folder of results after `compare`.
    artifacts: str

    @property
    def total(self) -> float:
        return sum(self.steps.values())

    def spent(self, *steps: str) -> float:
        return sum(self.steps.get(step, 0) for step in steps)


class Rig:
    def __init__(self, given: Input, folder: Path, held: ExitStack) -> None:
        self.given = given
        self.folder = folder
        self._held = held
        self.forge = held.enter_context(Forge(folder / "forge"))
        self.repo = self.forge.create_repo("example/timed")
        if given.history:
            self.repo.bare.git("fetch", str(given.history[0]), f"+{given.history[1]}:refs/heads/main")
        self.repo.push(given.base)
        self.pull = self.repo.open_pull(given.change)
        self.url = self.forge.clone_url(self.repo)

    @cached_property
    def fleet(self) -> Fleet:
        fleet = self._held.enter_context(Fleet(self.folder / "fleet", self.forge.settings()))
        if "-perf" in self.given.flags:
            fleet.start_server()
            fleet.start_runner("profiling", "--allow-profiling", *sandbox_options())
        else:
            fleet.start_server("--with-runner", *sandbox_options())
        self.forge.hooks.url = fleet.webhook_url
        return fleet

    def body(self, *flags: str) -> str:
        fence = f"\n```{self.given.language}\n{self.given.snippet}```" if self.given.snippet else ""
        return " ".join(["@benchbot", *self.given.flags, *flags]) + fence

    def post(self, *flags: str) -> Comment:
        self.fleet.members[0].check_alive()
        return self.pull.comment(self.body(*flags))

    def comment(self, *flags: str) -> Timing:
        return self.answer(self.post(*flags))

    def answer(self, comment: Comment) -> Timing:
        """From the comment's last edit to the final reply."""
        asked, reply = comment.updated_at, self.pull.wait_for_reply(after=comment)
        while reply.updated_at < asked or not is_final(reply.body):
            if time.time() > asked + PATIENCE_SECONDS:
                raise TimeoutError(f"No final reply: {reply.body}")
            time.sleep(0.1)
        if not (links := zip_links(reply.body)):
            raise RuntimeError(reply.body)
        # Only the server's database knows when the runner took the job, and when it was done.
        with closing(sqlite3.connect(self.folder / "fleet/data/benchbot.sqlite")) as database:
            query = "SELECT started_at, finished_at FROM jobs ORDER BY id DESC"
            started, finished = database.execute(query).fetchone()
        if started < asked:
            raise RuntimeError(f"No new job ran: {reply.body}")
        results = results_at(links[0])
        render = finished - started - sum(results.seconds.values())
        return _timing(results, links[0], started - asked, render, reply.updated_at - finished)

    def compare(self, *flags: str) -> Timing:
        clone, data = self.folder / "clone", self.folder / "cache"
        if not clone.exists():
            shell(f"git clone {self.url} {clone}", self.folder)
        arguments = ["--base", self.pull.base_sha, "--head", self.pull.head_sha, *self.given.flags, *flags]
        if self.given.snippet:
            snippet = self.folder / f"snippet.{self.given.language}"
            snippet.write_text(self.given.snippet)
            arguments.insert(0, str(snippet))
        started = time.time()
        done = subprocess.run(
            [*BENCHBOT, "compare", *arguments],
            cwd=clone,
            env=os.environ | {"BENCHBOT_DATA_DIR": str(data)},
            capture_output=True,
            text=True,
        )
        ended = time.time()
        _, found, last = done.stderr.rpartition("Results, reports and logs: ")
        if not found:
            raise RuntimeError(done.stderr)
        out = Path(last.strip())
        results = Results.model_validate_json((out / RESULTS_FILE).read_bytes())
        measured, rendered = ((out / name).stat().st_mtime for name in (RESULTS_FILE, REPRODUCE_FILE))
        start_up = measured - started - sum(results.seconds.values())
        return _timing(results, str(out), start_up, rendered - measured, ended - rendered)

    def script(self) -> dict[str, float]:
        assert self.given.script
        shas = self.pull.base_sha, self.pull.head_sha
        return run_script(self.given.script, self.url, *shas, self.folder / "script")


@contextmanager
def open_rig(given: Input) -> Iterator[Rig]:
    with tempfile.TemporaryDirectory() as folder, ExitStack() as held:
        yield Rig(given, Path(folder), held)


def sandbox_options() -> list[str]:
    return ["--no-sandbox"] if sandbox_problem() else []


def _timing(results: Results, artifacts: str, queue: float, render: float, publish: float) -> Timing:
    """A job that did less than it was asked must not pass for a quick one."""
    if results.failure:
        raise RuntimeError(f"{results.failure.message} {results.failure.excerpt}")
    problems = [row.problem for row in results.rows if row.problem]
    problems += [str(note.args) for note in results.notes if note.kind == "explain.failed"]
    if problems or not (results.rows or results.checks or results.costmodel):
        raise RuntimeError(problems[0] if problems else "Nothing was measured.")
    steps = dict(results.seconds)
    queue += steps.pop("wait", 0)
    return Timing(steps | {"queue": queue, "render": render, "publish": publish}, results, artifacts)
