from dataclasses import replace

from tests.app.harness import SNIPPET, command, next_second
from workers.model.results import Failure

OTHER_SNIPPET = SNIPPET.replace("1", "2")


def test_a_changed_snippet_replaces_the_running_job(server, runner, pull):
    comment = pull.comment(command())
    first = runner.take()
    comment.edit(command(snippet=OTHER_SNIPPET))
    second = runner.take()
    assert "return 2" in second.spec.snippet.code
    assert first.beat().cancel
    assert first.upload(first.archive()).status_code == 409
    second.complete()
    assert "faster" in server.reply(pull)
    assert len(pull.replies) == 1


def test_earlier_results_stay_folded(server, runner, pull):
    comment = pull.comment(command())
    runner.take().complete()
    comment.edit(command("-amd"))
    now, _, folded = server.reply(pull).partition("<details>")
    assert now.startswith("**Queued**")
    assert "| parse |" in folded
    assert ".zip" in folded


def test_prose_reruns_only_the_authors_failed_run(server, runner, repo, pull):
    repo.roles["colleague"] = "write"
    comment = pull.comment(command())
    runner.take().complete(failure=Failure(step="fetch", message="No route."))
    comment.edit("Tidied.\n\n" + command(), by="colleague")
    server.settle()
    assert server.jobs == 1
    comment.edit("Again.\n\n" + command())
    runner.take().complete()
    comment.edit("Thanks.\n\n" + command())
    server.settle()
    assert server.jobs == 2


def test_prose_reruns_when_a_branch_of_the_repository_moved_but_not_a_fork(server, runner, repo, pull):
    fork = repo.open_pull({"lib.py": "theirs\n"}, by="stranger", fork=True)
    next_second()
    for thread, jobs in ((fork, 1), (pull, 3)):
        comment = thread.comment(command())
        runner.take().complete()
        measured = thread.head_sha
        thread.push({"new.py": ""})
        comment.edit("Look.\n\n" + command())
        assert f"has moved past the measured commit, `{measured[:12]}`" in server.reply(thread)
        assert server.jobs == jobs
    assert runner.take().shas[1] == pull.head_sha


def test_tidying_a_strangers_comment_never_runs_it_even_when_their_edit_was_missed(server, forge, pull):
    comment = pull.comment(command(), by="stranger")
    server.settle()
    url, forge.hooks.url = forge.hooks.url, None
    comment.edit(command(snippet=OTHER_SNIPPET))
    forge.hooks.url = url
    comment.edit("Tidied.\n\n" + command(snippet=OTHER_SNIPPET), by="maintainer")
    assert "write permission" in server.reply(pull)
    assert server.jobs == 0


def test_an_edit_that_adds_the_command_runs_and_one_that_removes_it_cancels(server, runner, pull):
    comment = pull.comment("Looks good.")
    comment.edit(command())
    job = runner.take()
    comment.edit("Never mind.")
    assert server.reply(pull).startswith("**Cancelled**: the command was removed.")
    assert job.beat().cancel


def test_deleting_the_comment_cancels(server, runner, pull):
    comment = pull.comment(command())
    server.settle()
    job_id = runner.next_message()
    comment.delete()
    assert server.reply(pull).startswith("**Cancelled**")
    assert runner.claim(job_id, "x" * 16).status_code == 409


def test_deliveries_that_are_repeated_or_out_of_order_run_nothing_twice(server, runner, forge, pull):
    url, forge.hooks.url = forge.hooks.url, None
    pull.comment(command()).edit(command(snippet=OTHER_SNIPPET))
    pull.comment(command("-amd")).delete()
    forge.hooks.url = url
    for delivery in forge.hooks.deliveries[:-5:-1]:
        forge.hooks.redeliver(delivery)
        forge.hooks.redeliver(delivery)
        forge.hooks.redeliver(replace(delivery, guid=f"another-{delivery.guid}"))
    server.settle()
    assert (server.jobs, len(pull.replies)) == (1, 1)
    assert "return 2" in runner.take().spec.snippet.code


def test_rewording_does_not_run_a_snippet_that_was_refused_to_its_editor(start, forge, repo):
    tracker = forge.create_repo("owner/tracker")
    tracker.roles["triager"] = "write"
    server = start(trackers={"owner/tracker": "owner/demo"})
    issue = tracker.open_issue()
    comment = issue.comment(command())
    comment.edit(command(snippet=OTHER_SNIPPET), by="triager")
    assert "write permission" in server.reply(issue)
    comment.edit("Typo.\n\n" + command(snippet=OTHER_SNIPPET))
    server.settle()
    assert server.jobs == 1


def test_rewording_does_not_run_a_snippet_whose_own_edit_was_missed(server, runner, forge, pull):
    comment = pull.comment(command())
    server.settle()
    url, forge.hooks.url = forge.hooks.url, None
    comment.edit(command(snippet=OTHER_SNIPPET), by="owner")
    forge.hooks.url = url
    for prose in ("Typo.", "Another."):
        comment.edit(f"{prose}\n\n" + command(snippet=OTHER_SNIPPET))
        assert "cannot tell that its author wrote the command" in server.reply(pull)
    assert server.jobs == 1
