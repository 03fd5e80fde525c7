import pytest

from app.demo.forge import wait_until
from tests.app.harness import command


@pytest.mark.parametrize("poll", [False, True])
@pytest.mark.parametrize("lost", ["reply", "mention"])
def test_a_post_that_lands_long_after_it_timed_out_is_deleted(start, forge, pull, poll, lost):
    server = start(poll=poll, poll_seconds=0.2, ping_seconds=0)
    runner = server.runner()
    if lost == "reply":
        forge.faults.fail("POST .*/comments$", status=504)
    pull.comment(command())
    job = runner.take()
    server.settle()
    if lost == "mention":
        forge.faults.fail("POST .*/comments$", status=504)
    job.complete()
    server.settle()
    reply, mention = pull.replies
    text = (reply if lost == "reply" else mention).history[0]

    copy = pull.comment(text, by="stranger")
    late = pull.comment(text, by=reply.author, through_api=True)
    wait_until(lambda: late.deleted, 10)
    server.settle()
    assert pull.replies == [reply, mention]
    assert not copy.deleted


def test_a_copy_by_the_bots_own_login_stays_when_no_post_was_lost(server, runner, pull):
    pull.comment(command())
    job = runner.take()
    server.settle()
    copy = pull.comment(pull.replies[0].body, by="bot")
    job.complete()
    server.settle()
    assert not copy.deleted
