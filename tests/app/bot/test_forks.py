import re

import pytest

from tests.app.harness import SNIPPET, command, next_second
from workers.model.results import Failure


@pytest.fixture
def fork(repo, server):
    pull = repo.open_pull({"lib.py": "reviewed\n"}, by="stranger", fork=True)
    next_second()
    return pull


def comment_then_push(server, fork, thread, body):
    """The push has no webhook yet when the comment's arrives."""
    hooks = server.forge.hooks
    url, hooks.url = hooks.url, None
    comment = thread.comment(body)
    fork.add_commit({"lib.py": f"unreviewed after {fork.head_sha}\n"}, "More")
    hooks.url = url
    hooks.redeliver(hooks.deliveries[-1])
    return comment


@pytest.mark.parametrize("naming", ["", "-pr 1", "--PR=1", "#1", "-commits main~1 vs PR_1"])
def test_a_push_after_the_comment_runs_nothing_and_the_pinned_command_works(
    server, runner, repo, fork, naming
):
    branched = repo.tip()
    repo.push({"other.py": ""})
    comment = comment_then_push(server, fork, fork, command(f'-amd {naming} --filter "a b"'))
    reply, offered = server.reply(fork), fork.head_sha
    assert reply.startswith("**Not run**: the fork of PR 1 was pushed to")
    assert server.jobs == 0

    fork.push({"lib.py": "moved again\n"})
    comment.edit(re.search("```text\n(.*)\n```", reply)[1] + f"\n{SNIPPET}")
    job = runner.take()
    assert (job.shas, job.spec.options.filters) == ([branched, offered], ("a b",))
    assert job.spec.arms[1].scope != "base"


def test_another_thread_and_a_deleted_fork_are_no_way_round(server, repo, fork):
    issue = repo.open_issue()
    server.forge.faults.fail("GET .*/pulls/1$", times=2)
    issue.comment(command("-pr 1"))
    fork.add_commit({"lib.py": "unreviewed\n"}, "More")
    fork.delete_fork()
    assert "the fork of PR 1 was pushed to" in server.reply(issue)


def test_a_head_whose_push_time_lags_is_caught_by_its_missing_webhook(server, runner, fork):
    fork.push({"lib.py": "reviewed too\n"})
    server.settle()
    next_second()
    noted = fork.head_repo.pushed_at
    fork.add_commit({"lib.py": "unreviewed\n"}, "More")
    fork.head_repo.pushed_at = noted
    fork.comment(command())
    assert "was pushed to" in server.reply(fork)
    next_second()
    fork.comment("@benchbot retry")
    assert runner.take().shas[1] == fork.head_sha


def test_rewording_a_failed_command_does_not_run_what_was_pushed_since(server, runner, fork):
    comment = fork.comment(command())
    runner.take().complete(failure=Failure(step="fetch", message="No route."))
    fork.push({"lib.py": "unreviewed\n"})
    next_second()
    comment.edit("Typo.\n\n" + command())
    assert "was pushed to" in server.reply(fork)
    assert server.jobs == 1


def test_rewording_a_command_that_was_missed_does_not_run_what_was_pushed_since(
    server, forge, fork, monkeypatch
):
    monkeypatch.setattr("app.bot.sightings.WEBHOOK_SECONDS", 0)
    server.stop()
    forge.hooks.url = None
    comment = fork.comment(command())
    fork.push({"lib.py": "unreviewed\n"})
    next_second()
    comment.edit("Typo.\n\n" + command())
    server.start()
    fork.wait_for_reply("**")
    assert "was pushed to" in server.reply(fork)
    assert server.jobs == 0
