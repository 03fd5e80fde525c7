import pytest
from github import Auth, Github

from app.demo.forge import Forge


@pytest.fixture
def forge(tmp_path):
    with Forge(tmp_path / "forge", app=True) as running:
        yield running


@pytest.fixture
def repo(forge):
    return forge.create_repo("owner/demo", {"lib.py": "speed = 1\n"})


@pytest.fixture
def connect(forge):
    def client(token=forge.token, **options):
        return Github(
            base_url=forge.api_url,
            auth=Auth.Token(token),
            retry=None,
            seconds_between_requests=0,
            seconds_between_writes=0,
            **options,
        )

    return client
