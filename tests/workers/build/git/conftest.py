import pytest

from tests.repos import Repo
from tests.workers.build.git.forge import Forge
from workers.build.git.mirror import Mirror


@pytest.fixture
def repo(tmp_path):
    return Repo(tmp_path / "forge" / "owner" / "project", {"lib.txt": "0"})


@pytest.fixture
def forge(tmp_path):
    with Forge(tmp_path / "forge") as server:
        yield server


@pytest.fixture
def elsewhere(tmp_path):
    with Forge(tmp_path / "elsewhere") as server:
        yield server


@pytest.fixture
def mirror(tmp_path, repo, forge):
    return Mirror(tmp_path / "mirror.git", f"{forge.url}/owner/project", "secret-token", ())


@pytest.fixture
def local(tmp_path, repo):
    return Mirror(tmp_path / "mirror.git", str(repo.path))


@pytest.fixture
def dest(tmp_path):
    return tmp_path / "dest"
