from app.demo.forge import wait_until
from app.store.tables import Delivery, Job, Request
from tests.app.harness import command, row


def test_errors_and_a_post_that_timed_out_give_one_reply_and_one_mention(start, forge, pull):
    server = start(ping_seconds=0)
    runner = server.runner()
    forge.faults.time_out()
    pull.comment(command())
    server.settle()
    job = runner.take()
    server.settle()
    forge.faults.fail("PATCH")
    forge.faults.time_out()
    job.complete()
    server.settle()
    assert [reply.body[:11] for reply in pull.replies] == ["**PR is fas", "@maintainer"]


def test_nothing_is_sent_while_a_rate_limit_lasts(server, runner, forge, pull):
    forge.faults.rate_limit("POST .*/comments$", seconds=3600, secondary=True)
    pull.comment(command())
    wait_until(lambda: server.count(Request, Request.failures > 0))
    sent = len(forge.faults.requests)
    pull.comment(command())
    wait_until(lambda: server.count(Delivery, Delivery.failures > 0))
    assert len(forge.faults.requests) == sent


def test_the_reply_comes_once_a_rate_limit_lifts(server, runner, forge, pull):
    forge.faults.rate_limit("POST .*/comments$")
    pull.comment(command())
    assert server.reply(pull).startswith("**Queued**")


def test_a_deleted_reply_is_posted_again(server, runner, pull):
    pull.comment(command())
    job = runner.take()
    server.settle()
    pull.replies[0].delete(by="maintainer")
    job.complete()
    assert "faster" in server.reply(pull)
    assert len(pull.replies) == 1


def test_what_is_owed_survives_a_restart(server, runner, forge, pull):
    pull.comment(command())
    job = runner.take()
    server.settle()
    forge.faults.fail(times=1000)
    job.complete()
    pull.comment(command("-amd"))
    forge.hooks.flush()
    server.stop()
    forge.faults.clear()
    server.start()
    server.settle()
    assert [reply.body[:10] for reply in pull.replies] == ["**PR is fa", "**Queued**"]


def test_progress_is_coalesced_and_does_not_hold_up_the_result(start, pull):
    server = start(progress_seconds=3600)
    runner = server.runner()
    pull.comment(command())
    server.settle()
    job = runner.take()
    server.settle()
    for step in ("fetch", "build", "measure"):
        job.beat(step=step)
    job.complete()
    server.settle()
    assert [text[:9] for text in pull.replies[0].history] == ["**Queued*", "**Running", "**PR is f"]


def test_a_move_is_noticed_without_its_webhook(server, runner, forge, pull):
    pull.comment(command())
    job = runner.take()
    forge.hooks.url = None
    pull.add_commit({"new.py": ""}, "More")
    job.complete()
    assert "PR 1 has moved past the measured commit" in server.reply(pull)


def test_huge_results_and_their_history_fit_in_one_comment(server, runner, pull):
    rows = [row(0.5, name=f"case_{number}_{'x' * 150}") for number in range(300)]
    comment = pull.comment(command("-amd -linux"))
    for flags in ("-amd -x64", "-amd -linux -keep", None):
        for _ in range(2):
            runner.take().complete(rows)
        server.settle()
        if flags:
            comment.edit(command(flags))
    reply = server.reply(pull)
    assert 40_000 < len(reply) < 65_536
    assert reply.count("Artifacts (zip)") == server.count(Job) == 6
    assert reply.count("<details>") == reply.count("</details>")
