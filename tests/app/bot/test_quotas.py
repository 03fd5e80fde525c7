from app.bot import quotas
from tests.app.harness import command


def test_users_take_turns_and_a_forged_message_jumps_no_queue(server, runner, pull):
    for login in ["maintainer"] * 4 + ["owner"] * 2:
        pull.comment(command(), by=login)
    server.settle()
    assert runner.claim(6, "x" * 16).status_code == 409
    assert [runner.take().complete().id for _ in range(6)] == [1, 5, 2, 6, 3, 4]


def test_one_user_cannot_fill_the_queue(start, pull):
    server = start(jobs_per_user=2)
    first = pull.comment(command("-amd -arm"))
    pull.comment(command())
    assert "you have 2 jobs queued or running, this would add 1, and one user may have 2" in server.reply(
        pull
    )
    first.edit(command("-amd -intel"))
    pull.comment(command(), by="owner")
    server.settle()
    assert server.jobs == 5


def test_a_stranger_cannot_use_up_the_bots_writes(server, pull, monkeypatch):
    monkeypatch.setattr(quotas, "MAX_ANSWERS_AN_HOUR", 2)
    for body in (command(), "@benchbot help") * 2:
        pull.comment(body, by="stranger")
    server.settle()
    assert len(pull.replies) == 2


def test_a_strangers_edits_count_too(server, pull, monkeypatch):
    monkeypatch.setattr(quotas, "MAX_ANSWERS_AN_HOUR", 1)
    comment = pull.comment(command(), by="stranger")
    comment.edit("@benchbot help")
    assert "write permission" in server.reply(pull)


def test_a_maintainer_is_always_answered(server, pull, monkeypatch):
    monkeypatch.setattr(quotas, "MAX_ANSWERS_AN_HOUR", 1)
    for body in ("@benchbot queue", "@benchbot help", command("-pr owner/typo#1")):
        pull.comment(body)
    server.settle()
    assert len(pull.replies) == 3
