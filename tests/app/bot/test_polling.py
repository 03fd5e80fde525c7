import pytest

from app.demo.forge import wait_until
from tests.app.harness import command, next_second
from workers.model.results import Failure


@pytest.fixture
def server(start):
    return start(poll=True, poll_seconds=0.2, webhook_secret=None)


def wait_for_polls(forge):
    def polls():
        return forge.faults.requests.count("GET /api/v3/repos/owner/demo/issues/comments")

    before = polls()
    wait_until(lambda: polls() >= before + 2)


def test_each_kind_of_text_runs_once_and_nothing_from_before(start, forge, repo, pull):
    pull.comment(command())
    old = repo.open_issue(command())
    next_second()
    server = start(poll=True, poll_seconds=0.2)
    old.comment("A remark.")
    for write in (pull.comment, pull.review_comment, pull.review, repo.open_issue):
        write(command())
    wait_until(lambda: server.jobs >= 4)
    server.restart()
    wait_for_polls(forge)
    server.settle()
    assert (server.jobs, len(pull.replies), old.replies) == (4, 3, [])


def test_an_authors_edit_runs_and_a_deletion_cancels(server, runner, pull):
    comment = pull.comment(command())
    runner.take()
    comment.edit(command("-budget 5"))
    job = runner.take()
    assert job.spec.options.budget_seconds == 5
    comment.delete()
    pull.wait_for_reply("**Cancelled**")
    assert job.beat().cancel


@pytest.mark.parametrize("cause", ["another editor", "no GraphQL"])
def test_an_edit_of_unknown_authorship_waits_for_retry(server, runner, forge, pull, cause):
    comment = pull.comment(command())
    runner.take().complete()
    if cause == "no GraphQL":
        forge.faults.fail("graphql", status=404, times=1000)
    comment.edit(command("-budget 5"), by="owner" if cause == "another editor" else None)
    pull.wait_for_reply("comment `@benchbot retry` to run it")
    assert server.jobs == 1
    pull.comment("@benchbot retry")
    assert runner.take().spec.options.budget_seconds == 5


def test_a_strangers_command_is_not_run_by_a_tidying_edit_or_a_retry(server, pull):
    comment = pull.comment(command(), by="stranger")
    pull.wait_for_reply("write permission")
    comment.edit(command("-budget 5"), by="maintainer")
    retry = pull.comment("@benchbot retry")
    pull.wait_for_reply("no command to run again", after=retry)
    assert server.jobs == 0


def test_missed_webhooks_are_caught_up_and_do_no_harm_when_they_come(start, forge, repo, monkeypatch):
    monkeypatch.setattr("app.bot.sightings.WEBHOOK_SECONDS", 2)
    server = start()
    server.stop()
    pull = repo.open_pull({"a": ""}, body=command())
    pull.comment(command())
    forge.hooks.flush()
    missed = list(forge.hooks.deliveries)
    server.start()
    wait_until(lambda: server.jobs == 2)
    for delivery in missed:
        forge.hooks.redeliver(delivery)
    server.settle()
    assert (server.jobs, len(pull.replies)) == (2, 2)


def test_catching_up_does_not_overtake_the_webhook_that_names_an_editor(start, forge, pull):
    server = start(catch_up_seconds=0.1)
    server.runner()
    url, forge.hooks.url = forge.hooks.url, None
    pull.comment("Looks good.").edit(command(), by="owner")
    wait_for_polls(forge)
    forge.hooks.url = url
    forge.hooks.redeliver(forge.hooks.deliveries[-1])
    assert server.reply(pull).startswith("**Queued**")


@pytest.fixture
def issue(forge, repo):
    """In a tracker, where the triager may edit comments but may not run anything."""
    tracker = forge.create_repo("owner/tracker")
    tracker.roles["triager"] = "write"
    return tracker.open_issue()


@pytest.mark.parametrize("polled_between", [True, False])
def test_neither_rewording_nor_retry_runs_what_a_trackers_editor_put_in(start, forge, issue, polled_between):
    server = start(poll=True, poll_seconds=0.2, trackers={"owner/tracker": "owner/demo"})
    runner = server.runner()
    comment = issue.comment(command())
    runner.take().complete()
    if not polled_between:
        server.stop()
    comment.edit(command("-budget 5"), by="triager")
    if polled_between:
        issue.wait_for_reply("**Not run**")
    comment.edit("Typo.\n\n" + command("-budget 5"))
    if not polled_between:
        server.start()
    wait_for_polls(forge)
    assert "post it as a new comment" in server.reply(issue)
    assert server.jobs == 1
    issue.comment("@benchbot retry")
    assert runner.take().spec.options.budget_seconds != 5


def test_an_edit_in_the_comments_first_second_is_still_an_edit(start, issue):
    server = start(poll=True, poll_seconds=0.2, trackers={"owner/tracker": "owner/demo"})
    server.stop()
    comment = issue.comment("Looks good.")
    comment.edit(command(), by="triager")
    comment.updated_at = comment.created_at
    server.start()
    assert issue.wait_for_reply().body.startswith("**Not run**")


def test_the_author_may_reword_a_failed_run_after_a_colleague_tidied_it(server, runner, pull):
    comment = pull.comment(command())
    runner.take().complete(failure=Failure(step="fetch", message="No route."))
    comment.edit("Tidied.\n\n" + command(), by="owner")
    comment.edit("Again.\n\n" + command())
    wait_until(lambda: server.jobs == 2)
