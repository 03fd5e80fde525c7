import pytest
from github import GithubException


def test_base_sha_goes_stale_while_the_branch_moves(repo, connect):
    start = repo.tip()
    pull = repo.open_pull({"lib.py": "speed = 2\n"})
    moved = repo.push({"notes.txt": "later"})
    remote = connect().get_repo("Owner/Demo")
    assert remote.get_pull(1).base.sha == start
    assert remote.get_branch("main").commit.sha == moved
    comparison = remote.compare("main", pull.head_sha)
    assert (comparison.status, comparison.merge_base_commit.sha) == ("diverged", start)
    assert remote.get_contents("lib.py", pull.head_sha).decoded_content == b"speed = 2\n"


@pytest.mark.parametrize(("method", "parents", "back"), [("merge", 2, 1), ("squash", 1, 1), ("rebase", 1, 2)])
def test_each_way_of_merging_leaves_its_own_history(repo, connect, method, parents, back):
    pull = repo.open_pull({"lib.py": "speed = 2\n"})
    first, second = pull.head_sha, pull.push({"lib.py": "speed = 3\n"})
    before = repo.push({"notes.txt": "later"})
    pull.merge(method)
    remote = connect().get_repo(repo.name)
    merged = remote.get_pull(1)
    assert merged.merged
    assert merged.merge_commit_sha == repo.tip() != second
    assert [commit.sha for commit in merged.get_commits()] == [first, second]
    assert len(remote.get_commit(merged.merge_commit_sha).parents) == parents
    assert repo.bare.resolve(f"main~{back}") == before


def test_a_conflicting_pull_request_has_no_trial_merge(repo, connect):
    pull = repo.open_pull({"lib.py": "speed = 2\n"})
    repo.push({"lib.py": "speed = 3\n"})
    pull.push({"notes.txt": "more"})
    remote = connect().get_repo(repo.name).get_pull(1)
    assert (remote.mergeable, remote.merge_commit_sha) == (False, None)


def test_a_fork_can_vanish(repo, connect):
    pull = repo.open_pull({"lib.py": "speed = 2\n"}, by="contributor", fork=True)
    remote = connect().get_repo(repo.name)
    assert remote.get_pull(1).head.repo.full_name == "contributor/demo"
    pull.delete_fork()
    assert remote.get_pull(1).head.repo is None
    assert repo.bare.resolve("refs/pull/1/head") == pull.head_sha


def test_permissions(forge, repo, connect):
    repo.roles |= {"triager": "triage", "keeper": "maintain"}
    remote = connect().get_repo(repo.name)
    levels = [remote.get_collaborator_permission(who) for who in ("owner", "keeper", "triager", "stranger")]
    assert levels == ["admin", "write", "read", "read"]
    with pytest.raises(GithubException, match="push access"):
        stranger = connect(forge.credentials.personal_token("stranger"))
        stranger.get_repo(repo.name).get_collaborator_permission("owner")
