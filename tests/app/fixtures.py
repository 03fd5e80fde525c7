"""Fixtures around the harness, which conftest files share."""

import secrets

import pytest

from app.demo.forge import Forge
from benchmarks.faults.services import POSTGRES, postgresql
from tests.app.harness import Server

__all__ = ["cluster", "database_url", "forge", "pull", "repo", "runner", "server", "start"]


@pytest.fixture
def forge(tmp_path, request):
    with Forge(tmp_path / "forge", app=getattr(request, "param", "token") == "app") as forge:
        yield forge


@pytest.fixture
def repo(forge):
    return forge.create_repo("owner/demo", {"lib.py": "slow\n"})


@pytest.fixture
def pull(repo):
    return repo.open_pull({"lib.py": "fast\n"})


@pytest.fixture
def start(forge, repo, tmp_path):
    """Starts a server with these settings, for the repositories that exist by then."""
    servers = []

    def start(**settings):
        servers.append(Server(forge, tmp_path / "data", **settings))
        return servers[-1]

    yield start
    for server in servers:
        server.stop()
        server.http.close()


@pytest.fixture
def server(start):
    return start()


@pytest.fixture
def runner(server):
    return server.runner()


@pytest.fixture(scope="session")
def cluster():
    with postgresql() as service_and_url:
        yield service_and_url


@pytest.fixture(params=["sqlite", pytest.param("postgresql", marks=pytest.mark.needs(str(POSTGRES)))])
def database_url(request):
    """An empty database of each kind."""
    if request.param == "sqlite":
        return ""
    import psycopg

    _, url = request.getfixturevalue("cluster")
    schema = f"test_{secrets.token_hex(4)}"
    with psycopg.connect(url) as connection:
        connection.execute(f"CREATE SCHEMA {schema}")
    return f"{url}?options=-csearch_path%3D{schema}"
