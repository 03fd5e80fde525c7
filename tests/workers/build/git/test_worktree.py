import os

import pytest

from tests.repos import Repo
from tests.workers.build.git.trees import add_pointer, add_submodule, files_in, git_in
from workers.build.git.mirror import Mirror
from workers.model.errors import JobError


def test_a_checkout_can_describe_itself_and_anyone_can_read_it(repo, mirror, dest):
    repo.git("tag", "-a", "v1.0", "-m", "Release")
    sha = repo.commit({"src/lib.txt": "1"})
    before = os.umask(0o077)
    try:
        mirror.checkout(sha, dest)
    finally:
        os.umask(before)
    private = [
        path
        for top in (dest, mirror.folder)
        for path in (top, *top.rglob("*"))
        if not path.stat().st_mode & 4
    ]
    assert private == []
    assert git_in(dest, "describe", "--dirty") == f"v1.0-1-g{sha[:7]}"


def test_no_hook_or_filter_runs(repo, local, dest, tmp_path, monkeypatch):
    sha = repo.commit({".gitattributes": "* filter=spy"})
    spy = tmp_path / "hooks" / "reference-transaction"
    spy.parent.mkdir()
    spy.write_text(f"#!/bin/sh\ntouch {tmp_path}/ran\n")
    spy.chmod(0o755)
    (tmp_path / "config").write_text(f'[core]\nhooksPath={spy.parent}\n[filter "spy"]\nsmudge={spy}\n')
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(tmp_path / "config"))
    local.checkout(sha, dest)
    assert files_in(dest)["lib.txt"] == "0"
    assert not (tmp_path / "ran").exists()


def test_submodules_come_recursively_from_the_forge(repo, mirror, forge, dest):
    inner = Repo(forge.root / "owner" / "inner", {"inner.txt": "inner"})
    outer = Repo(forge.root / "owner" / "outer", {"outer.txt": "outer"})
    outer_sha = add_submodule(outer, "in", "git@127.0.0.1:owner/inner", inner.git("rev-parse", "HEAD"))
    outer.git("tag", "v7")
    mirror.checkout(add_submodule(repo, "deps/out", "../outer", outer_sha), dest)
    assert files_in(dest)["deps/out/in/inner.txt"] == "inner"
    assert git_in(dest / "deps/out", "describe", "--tags") == "v7"
    assert git_in(dest, "tag") == git_in(dest, "status", "--porcelain") == ""


def test_another_host_must_be_allowed_and_gets_no_token(repo, mirror, forge, elsewhere, tmp_path, dest):
    library = Repo(elsewhere.root / "library", {"a.txt": "a"})
    sha = add_submodule(repo, "dep", f"{elsewhere.url}/library", library.git("rev-parse", "HEAD"))
    with pytest.raises(JobError, match="neither the forge nor"):
        mirror.checkout(sha, tmp_path / "refused")
    assert elsewhere.authorizations == []
    Mirror(mirror.folder, f"{forge.url}/owner/project", "secret-token", (elsewhere.host,)).checkout(sha, dest)
    assert files_in(dest)["dep/a.txt"] == "a"
    assert set(elsewhere.authorizations) == {None}


def test_a_submodule_marked_update_none_stays_empty(repo, mirror, elsewhere, dest):
    mirror.checkout(add_submodule(repo, "dep", f"{elsewhere.url}/x", "1" * 40, "update = none"), dest)
    assert list((dest / "dep").iterdir()) == []


@pytest.mark.needs("git-lfs")
def test_lfs_files_come_from_the_forge_whatever_lfsconfig_says(
    repo, mirror, forge, elsewhere, tmp_path, dest
):
    sha, oid = add_pointer(repo, b"large", {".lfsconfig": f"[lfs]\nurl = {elsewhere.url}/lfs"})
    with pytest.raises(JobError, match="does not allow"):
        mirror.checkout(sha, tmp_path / "missing")
    forge.lfs[oid] = b"large"
    mirror.checkout(sha, dest)
    assert files_in(dest)["data.bin"] == "large"
    assert git_in(dest, "status", "--porcelain") == ""
    assert elsewhere.authorizations == []
    assert None not in forge.authorizations


@pytest.mark.needs("git-lfs")
def test_an_allowed_lfs_host_gets_no_token(repo, forge, elsewhere, tmp_path, dest):
    sha, oid = add_pointer(repo, b"large", {".lfsconfig": f"[lfs]\nurl = {elsewhere.url}/lfs"})
    elsewhere.lfs[oid] = b"large"
    Mirror(tmp_path / "m.git", f"{forge.url}/owner/project", "token", (elsewhere.host,)).checkout(sha, dest)
    assert files_in(dest)["data.bin"] == "large"
    assert set(elsewhere.authorizations) == {None}


def test_lfs_files_of_a_local_repository(repo, local, tmp_path, dest):
    sha, oid = add_pointer(repo, b"large")
    with pytest.raises(JobError, match="git lfs fetch"):
        local.checkout(sha, tmp_path / "missing")
    repo.write({f".git/lfs/objects/{oid[:2]}/{oid[2:4]}/{oid}": "large"})
    local.checkout(sha, dest)
    assert files_in(dest)["data.bin"] == "large"


@pytest.mark.parametrize("paths", [["bench/"], ["./bench"], ["bench/*.c"], ["bench/**/*.c", "nowhere"]])
def test_an_overlay_adds_changes_and_removes(repo, local, dest, paths):
    base = repo.commit({"bench/old.c": "old", "bench/both.c": "old", "benchmark.txt": "old"})
    head = repo.commit(
        {
            "bench/old.c": None,
            "bench/both.c": "new",
            "bench/new.c": "new",
            "lib.txt": "1",
            "benchmark.txt": "new",
        }
    )
    local.checkout(base, dest)
    local.overlay(head, paths, dest)
    assert files_in(dest) == {
        "bench/both.c": "new",
        "bench/new.c": "new",
        "lib.txt": "0",
        "benchmark.txt": "old",
    }
    assert local.digest(base, paths) != local.digest(head, paths)
    assert local.digest(head, paths) == local.digest(repo.commit({"lib.txt": "2"}), paths)


@pytest.mark.parametrize("path", ["bench", "bench/a.c"])
def test_an_overlay_never_writes_through_a_symlink(repo, local, tmp_path, dest, path):
    outside = tmp_path / "outside"
    outside.mkdir()
    (outside / "a.c").write_text("mine")
    (repo.path / "bench").symlink_to(outside)
    base = repo.commit({})
    head = repo.commit({"bench": None, "bench/a.c": "new"})
    local.checkout(base, dest)
    local.overlay(head, [path], dest)
    assert files_in(outside) == {"a.c": "mine"}
    assert (dest / "bench/a.c").read_text() == "new"


@pytest.mark.parametrize("path", ["..", "../x", "/tmp", ".", "", ".git/config", "dep/bench"])
def test_paths_stay_within_the_repository(repo, local, path):
    with pytest.raises(JobError, match="paths"):
        local.digest(add_submodule(repo, "dep", "../dep", "1" * 40), [path])
