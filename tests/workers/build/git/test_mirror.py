import base64
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.repos import Repo
from tests.workers.build.git.trees import files_in, git_in
from workers.build.git.mirror import Mirror, mirror_folder
from workers.model.errors import JobCancelledError, JobError
from workers.model.spec import Commit


def open_pull(repo, start="main"):
    """Two commits that only refs/pull/1/head holds, as with a fork. Returns the fork point and the head."""
    point = repo.git("rev-parse", start)
    repo.git("checkout", "--detach", point)
    repo.commit({"lib.txt": "pr"})
    head = repo.commit({"new.txt": "pr"})
    repo.git("update-ref", "refs/pull/1/head", head)
    repo.git("checkout", "main")
    return point, head


@pytest.mark.parametrize("change", [{"other.txt": "moved on"}, {"lib.txt": "conflicts"}])
def test_the_base_is_where_the_pull_request_left_main(repo, mirror, dest, change):
    point, head = open_pull(repo)
    tip = repo.commit(change)
    assert mirror.resolve(Commit(sha=tip, merge_base_with=head)) == point
    mirror.checkout(mirror.resolve(Commit(sha=head)), dest)
    assert files_in(dest) == {"lib.txt": "pr", "new.txt": "pr"}


def test_a_pull_request_against_a_release_branch(repo, mirror):
    repo.git("checkout", "-b", "release")
    repo.commit({"version.txt": "1.0.1"})
    point, head = open_pull(repo, "release")
    repo.commit({"version.txt": "2.0"})
    assert mirror.resolve(Commit(sha=repo.git("rev-parse", "release"), merge_base_with=head)) == point


@pytest.mark.parametrize(("method", "back"), [("merge", 1), ("squash", 1), ("rebase", 2)])
def test_a_merged_pull_request_is_compared_with_what_it_landed_on(repo, mirror, method, back):
    point, head = open_pull(repo)
    landed_on = repo.commit({"other.txt": "moved on"})
    if method == "rebase":
        repo.git("cherry-pick", f"{point}..{head}")
    else:
        repo.git("merge", "--squash" if method == "squash" else "--no-ff", "--no-commit", head)
        repo.commit({})
    landed = repo.git("rev-parse", "HEAD")
    repo.commit({"later.txt": "later"})
    assert mirror.resolve(Commit(sha=landed, back=back)) == landed_on


def test_refs_serve_where_the_forge_refuses_a_bare_sha(repo, mirror, forge):
    forge.old_protocol = True
    _, head = open_pull(repo)
    pinned = repo.git("rev-parse", f"{head}~1")
    with pytest.raises(JobError):
        mirror.resolve(Commit(sha=pinned))
    assert mirror.resolve(Commit(sha=pinned, refs=("refs/heads/gone", "refs/pull/1/head"))) == pinned


def test_known_commits_need_no_network(repo, mirror, forge, dest):
    first, second = repo.git("rev-parse", "HEAD"), repo.commit({"lib.txt": "1"})
    mirror.resolve(Commit(sha=second))
    forge.authorizations.clear()
    mirror.checkout(mirror.resolve(Commit(sha=first)), dest)
    assert files_in(dest) == {"lib.txt": "0"}
    assert forge.authorizations == []


def test_the_token_reaches_the_forge_and_no_file_or_message(repo, mirror, forge, dest):
    mirror.checkout(repo.git("rev-parse", "HEAD"), dest)
    basic = base64.b64encode(b"x-access-token:secret-token").decode()
    assert set(forge.authorizations) == {f"Basic {basic}"}
    with pytest.raises(JobError, match="Could not fetch 1111111111") as failure:
        mirror.resolve(Commit(sha="1" * 40))
    assert "not our ref" in failure.value.excerpt
    written = [
        path.read_bytes() for folder in (mirror.folder, dest) for path in folder.rglob("*") if path.is_file()
    ]
    for content in [*written, (failure.value.message + failure.value.excerpt).encode()]:
        assert b"secret-token" not in content and basic.encode() not in content


def test_a_redirect_is_not_followed(repo, mirror, forge, elsewhere):
    forge.redirect_to = elsewhere.url
    with pytest.raises(JobError):
        mirror.resolve(Commit(sha=repo.git("rev-parse", "HEAD")))
    assert elsewhere.authorizations == []


def test_refs_and_shas_are_never_options(local, tmp_path):
    option = f"--upload-pack=touch {tmp_path}/ran"
    for commit in (Commit(sha=option), Commit(sha="1" * 40, refs=(option, "--upload-pack=false"))):
        with pytest.raises(JobError):
            local.resolve(commit)
    assert not (tmp_path / "ran").exists()


def test_history_that_is_not_there_is_named(repo, local):
    tip = repo.git("rev-parse", "HEAD")
    repo.git("checkout", "--orphan", "other")
    unrelated = repo.commit({"lib.txt": "other"})
    with pytest.raises(JobError, match="no history in common"):
        local.resolve(Commit(sha=tip, merge_base_with=unrelated))
    with pytest.raises(JobError, match="does not go back 3"):
        local.resolve(Commit(sha=tip, back=3))


def test_a_shallow_clone_works_and_is_deepened_later(repo, tmp_path, dest):
    first, tip = repo.git("rev-parse", "HEAD"), repo.commit({"lib.txt": "1"})
    repo.git("clone", "--depth=1", repo.path.as_uri(), str(tmp_path / "shallow"))
    mirror = Mirror(tmp_path / "mirror.git", str(tmp_path / "shallow"))
    mirror.checkout(tip, dest)
    assert git_in(dest, "log", "--format=%H") == tip
    with pytest.raises(JobError, match="--unshallow"):
        mirror.resolve(Commit(sha=tip, back=1))
    git_in(tmp_path / "shallow", "fetch", "--unshallow")
    assert mirror.resolve(Commit(sha=tip, back=1)) == first


def test_a_partial_clone_works_once_it_has_the_files(repo, tmp_path, dest, monkeypatch):
    monkeypatch.delenv("GIT_NO_LAZY_FETCH", raising=False)
    base, tip = repo.commit({"lib.txt": "1"}), repo.commit({"lib.txt": "2"})
    repo.git("config", "uploadpack.allowFilter", "true")
    repo.git("clone", "--filter=blob:none", repo.path.as_uri(), str(tmp_path / "partial"))
    mirror = Mirror(tmp_path / "mirror.git", str(tmp_path / "partial"))
    assert mirror.snapshot() == tip
    with pytest.raises(JobError, match=f"git archive {base}"):
        mirror.checkout(base, dest)
    git_in(tmp_path / "partial", "archive", base)
    mirror.checkout(base, dest)
    assert files_in(dest) == {"lib.txt": "1"}


def test_cancelling_ends_a_fetch_that_hangs(repo, forge, tmp_path):
    cancel = threading.Event()
    commit = Commit(sha=repo.git("rev-parse", "HEAD"))
    url = f"{forge.url}/owner/project"
    forge.answering.clear()
    with ThreadPoolExecutor() as pool:
        fetch = pool.submit(Mirror(tmp_path / "mirror.git", url, cancel=cancel).resolve, commit)
        assert forge.asked.wait(60)
        cancel.set()
        assert isinstance(fetch.exception(60), JobCancelledError)
    forge.answering.set()
    assert Mirror(tmp_path / "mirror.git", url).resolve(commit) == commit.sha


def test_several_jobs_share_a_new_mirror(repo, tmp_path):
    shas = [repo.commit({"lib.txt": str(number)}) for number in range(6)]

    def job(sha):
        Mirror(tmp_path / "mirror.git", str(repo.path)).checkout(sha, tmp_path / sha)
        return files_in(tmp_path / sha)["lib.txt"]

    with ThreadPoolExecutor(6) as pool:
        assert list(pool.map(job, shas)) == list("012345")


def test_variables_left_by_a_hook_do_not_redirect_git(repo, local, tmp_path, dest, monkeypatch):
    sha = repo.git("rev-parse", "HEAD")
    monkeypatch.setenv("GIT_DIR", str(Repo(tmp_path / "other").path / ".git"))
    local.checkout(sha, dest)
    assert files_in(dest) == {"lib.txt": "0"}


def test_each_repository_has_its_own_folder_under_the_data_folder(tmp_path):
    folders = {mirror_folder(tmp_path, repo) for repo in ("a/b-c", "a-b/c", "../..", "/")}
    assert len(folders) == 4
    assert {folder.parent for folder in folders} == {tmp_path / "mirrors"}
