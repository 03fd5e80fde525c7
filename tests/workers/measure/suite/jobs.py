"""Whole jobs on a real repository of two commits."""

import threading

from tests.repos import Repo
from workers.build.sandbox import sandbox_problem
from workers.job import run_job
from workers.model.site import Limits, Site
from workers.model.spec import ArmSpec, Commit, JobSpec, Options


def compare(
    tmp_path,
    main,
    pr,
    config,
    *,
    env=None,
    sandbox=True,
    cap=600,
    memory_bytes=Limits.memory_bytes,
    **options,
):
    """`pr` holds the files that differ from `main`, or is None for one arm. Artifacts go to tmp_path/out."""
    repo = Repo(tmp_path / "repo")
    commits = {"Main": repo.commit(main), **({} if pr is None else {"PR": repo.commit(pr)})}
    arms = [ArmSpec(name=name, commit=Commit(sha=sha), env=env or {}) for name, sha in commits.items()]
    options = Options(**{"budget_seconds": 1} | options)
    spec = JobSpec(repo=str(repo.path), clone_url=str(repo.path), arms=arms, options=options, config=config)
    limits = Limits(measure_seconds=cap, memory_bytes=memory_bytes)
    site = Site(tmp_path / "data", sandbox and not sandbox_problem(), limits=limits)
    (tmp_path / "out").mkdir()
    return run_job(spec, site, tmp_path / "out", lambda *_: None, threading.Event())


def suite(run, format_name=None, before=""):
    return f"{before}\n[suites.micro]\nrun = '''{run} '''\n" + (
        f'format = "{format_name}"' if format_name else ""
    )


def notes(results):
    return {note.kind for note in results.notes}


def by_name(results):
    assert results.failure is None, results.failure
    return {" ".join([row.name, *row.params.values(), row.unit]): row for row in results.rows}
