from datetime import UTC, datetime, timedelta

import pytest
from github import GithubException, RateLimitExceededException


def test_the_bot_replies_edits_and_reacts(repo, connect):
    pull = repo.open_pull({"lib.py": ""})
    command, line = pull.comment("@benchbot"), pull.review_comment("@benchbot")
    remote = connect().get_repo(repo.name)
    reply = remote.get_issue(1).create_comment("Queued")
    reply.edit("Done")
    for _ in range(2):
        remote.get_issue(1).get_comment(command.id).create_reaction("eyes")
    remote.get_pull(1).get_review_comment(line.id).create_reaction("rocket")
    assert pull.wait_for_reply("Done").history == ["Queued", "Done"]
    assert (command.reactions, line.reactions) == ([("bot", "eyes")], [("bot", "rocket")])
    reply.delete()
    with pytest.raises(GithubException, match="404"):
        reply.edit("Again")


def test_the_size_limit(repo, connect):
    repo.open_issue()
    reply = connect().get_repo(repo.name).get_issue(1).create_comment("é" * 65_536)
    with pytest.raises(GithubException, match="maximum is 65536 characters"):
        reply.edit("x" * 65_537)


def test_lists_are_paged_and_filter_on_the_last_update(repo, connect):
    issue = repo.open_issue()
    comments = [issue.comment(str(number)) for number in range(35)]
    for comment in comments:
        comment.updated_at -= 3600
    comments[3].edit("edited")
    remote = connect().get_repo(repo.name)
    assert len(list(remote.get_issue(1).get_comments())) == 35
    recent = remote.get_issues_comments(since=datetime.now(UTC) - timedelta(minutes=5))
    assert [comment.body for comment in recent] == ["edited"]


def test_faults(forge, repo, connect):
    issue = repo.open_issue()
    remote = connect().get_repo(repo.name).get_issue(1)
    forge.faults.fail("POST")
    forge.faults.rate_limit("POST")
    forge.faults.time_out()
    with pytest.raises(GithubException, match="502"):
        remote.create_comment("failed")
    with pytest.raises(RateLimitExceededException):
        remote.create_comment("limited")
    with pytest.raises(GithubException, match="504"):
        remote.create_comment("created all the same")
    remote.create_comment("fine")
    assert [reply.body for reply in issue.replies] == ["created all the same", "fine"]


def test_waiting_in_vain_shows_what_was_said(repo):
    issue = repo.open_issue()
    issue.comment("An early reply", through_api=True)
    with pytest.raises(TimeoutError, match="An early reply"):
        issue.wait_for_reply("early", after=issue.comment("@benchbot"), seconds=0)
