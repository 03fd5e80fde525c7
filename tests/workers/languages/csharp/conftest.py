import threading
from contextlib import ExitStack

import pytest

from workers.build.builder import build_side
from workers.build.git.mirror import Mirror
from workers.build.workspace import Workspace
from workers.job import run_job
from workers.languages.csharp.plugin import build_program
from workers.model.config import RepoConfig
from workers.model.site import Site
from workers.model.spec import ArmSpec, Commit, JobSpec, Options, Snippet
from workers.recipes import plan_recipes

INSTALLED = (ArmSpec(name="Installed"),)


def spec_for(code, arms, url="", config="", **options):
    return JobSpec(
        repo="example/dotnet",
        clone_url=url,
        arms=arms,
        snippet=Snippet(language="csharp", code=f"using BenchmarkDotNet.Attributes;\n{code}"),
        options=Options(budget_seconds=0.3, **options),
        config=config,
    )


@pytest.fixture(scope="session")
def site(tmp_path_factory):
    """Shared, so that the driver is compiled once for each runtime."""
    return Site(tmp_path_factory.mktemp("dotnet"))


@pytest.fixture
def job(site, tmp_path):
    def run(code, arms=INSTALLED, **how):
        return run_job(
            spec_for(code, arms, **how), site, tmp_path / "out", lambda *_: None, threading.Event()
        )

    return run


@pytest.fixture
def pull_job(job):
    """The repository's last commit against the one before."""

    def run(code, repo, config):
        commits = {"Main": repo.git("rev-parse", "HEAD~1"), "PR": repo.git("rev-parse", "HEAD")}
        arms = tuple(ArmSpec(name=name, commit=Commit(sha=sha)) for name, sha in commits.items())
        return job(code, arms, url=str(repo.path), config=config)

    return run


@pytest.fixture
def build(site, tmp_path):
    """A snippet's program, with nothing measured."""
    with ExitStack() as stack:
        workspace = stack.enter_context(Workspace(site, tmp_path / "out", lambda *_: None, threading.Event()))
        mirror = Mirror(tmp_path / "mirror", "", None, (), workspace.cancel)

        def program(code, runtime=None):
            arm = ArmSpec(name="Installed", runtime=runtime)
            spec = spec_for(code, (arm,))
            (recipe,) = plan_recipes(workspace, mirror, spec, RepoConfig(), None, [None])
            return build_program(workspace, build_side(workspace, mirror, arm, recipe), spec)

        program.workspace = workspace
        yield program
