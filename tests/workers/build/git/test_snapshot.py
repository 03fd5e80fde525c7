import pytest

from tests.repos import Repo
from tests.workers.build.git.trees import files_in
from workers.build.git.mirror import Mirror


def everything_in(folder):
    return {
        path: (path.read_bytes(), path.stat().st_mtime_ns) for path in folder.rglob("*") if path.is_file()
    }


def test_a_clean_tree_is_its_head(repo, local):
    repo.write({"out/report.md": "left out"})
    assert local.snapshot([repo.path / "out"]) == repo.git("rev-parse", "HEAD")


def test_a_snapshot_holds_what_is_on_disk_and_touches_nothing(repo, local, dest):
    repo.commit({".gitignore": "*.o", "gone.txt": "x", "becomes-folder": "x", "was-folder/a": "x"})
    repo.write({"staged.txt": "staged", "forced.o": "forced", "lib.txt": "staged"})
    repo.git("add", "--force", ".")
    repo.write({"lib.txt": "unstaged", "new é\n.txt": "untracked", "ignored.o": "x", "gone.txt": None})
    repo.write({"becomes-folder": None, "becomes-folder/a": "a", "was-folder/a": None})
    (repo.path / "was-folder").rmdir()
    repo.write({"was-folder": "file"})
    before = everything_in(repo.path)
    local.checkout(local.snapshot(), dest)
    assert everything_in(repo.path) == before
    assert files_in(dest) == {name: text for name, text in files_in(repo.path).items() if name != "ignored.o"}


def test_the_same_content_has_the_same_sha_staged_or_not(repo, local):
    repo.write({"lib.txt": "1"})
    first = local.snapshot()
    repo.git("add", ".")
    assert local.snapshot() == first
    repo.write({"lib.txt": "2"})
    assert local.snapshot() != first


def test_a_linked_worktree(repo, tmp_path, dest):
    repo.git("worktree", "add", "--detach", str(tmp_path / "linked"))
    (tmp_path / "linked" / "lib.txt").write_text("linked")
    mirror = Mirror(tmp_path / "mirror.git", str(tmp_path / "linked"))
    mirror.checkout(mirror.snapshot(), dest)
    assert files_in(dest) == {"lib.txt": "linked"}


def test_a_repository_with_no_commit_yet(tmp_path, dest):
    repo = Repo(tmp_path / "new")
    repo.write({"a.txt": "a"})
    mirror = Mirror(tmp_path / "mirror.git", str(repo.path))
    mirror.checkout(mirror.snapshot(), dest)
    assert files_in(dest) == {"a.txt": "a"}


def test_submodules_come_from_the_local_checkout_with_their_changes(repo, local, tmp_path, dest):
    library = Repo(tmp_path / "library", {"a.txt": "committed"})
    repo.git("-c", "protocol.file.allow=always", "submodule", "add", str(library.path), "dep")
    base = repo.commit({})
    library.path.rename(tmp_path / "gone")
    repo.write({"dep/a.txt": "edited"})
    before = everything_in(repo.path)
    local.checkout(local.snapshot(), dest)
    assert everything_in(repo.path) == before
    assert files_in(dest)["dep/a.txt"] == "edited"
    repo.git("rm", "--force", "dep")
    local.checkout(base, tmp_path / "base")
    assert files_in(tmp_path / "base")["dep/a.txt"] == "committed"


@pytest.mark.needs("git-lfs")
def test_an_edited_lfs_file(repo, local, dest):
    repo.git("lfs", "install", "--local")
    repo.commit({".gitattributes": "*.bin filter=lfs -text", "kept.bin": "kept", "edited.bin": "old"})
    repo.write({"edited.bin": "new"})
    before = everything_in(repo.path)
    local.checkout(local.snapshot(), dest)
    assert everything_in(repo.path) == before
    assert files_in(dest) == files_in(repo.path)
