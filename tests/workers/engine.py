"""Runs the real engine on a small repository."""

import tempfile
import threading
from pathlib import Path

from tests.repos import Repo
from workers.build.sandbox import sandbox_problem
from workers.job import run_job
from workers.model.site import Site
from workers.model.spec import ArmSpec, Commit, JobSpec, Options, Snippet


class PullRequest:
    def __init__(self, folder, main, change, config=""):
        self.folder = folder
        self.repo = Repo(folder / "repo")
        self.base = self.repo.commit(main)
        self.head = self.repo.commit(change)
        self.config = config

    def arms(self):
        return (
            ArmSpec(name="Main", commit=Commit(sha=self.base)),
            ArmSpec(name="PR", commit=Commit(sha=self.head), scope="pr-1"),
        )

    def run(self, language=None, code=None, *, arms=None, emulate=None, progress=lambda *_: None, **options):
        """The budget is tiny unless given, so only tests of huge changes should look at a verdict."""
        spec = JobSpec(
            repo=str(self.repo.path),
            clone_url=str(self.repo.path),
            arms=arms or self.arms(),
            snippet=Snippet(language=language, code=code) if language else None,
            options=Options(**{"budget_seconds": 0.1, **options}),
            config=self.config,
        )
        site = Site(
            self.folder / "data",
            sandbox=sandbox_problem() is None,
            emulate=emulate,
            machine_lock=self.folder.parent / "lock",
        )
        self.out = Path(tempfile.mkdtemp(dir=self.folder))
        return run_job(spec, site, self.out, progress, threading.Event())

    @property
    def log(self):
        return (self.out / "logs/job.log").read_text()


def by_name(results):
    assert results.failure is None, results.failure
    return {row.name: row for row in results.rows}


def checks(results):
    assert results.failure is None, results.failure
    return {check.name: check for check in results.checks}


def note_kinds(results):
    return [note.kind for note in results.notes]
