from app.bot import commands
from tests.app.harness import command


def test_commands_count_in_every_kind_of_text(server, runner, repo, pull):
    reacted = [
        pull.comment(command()),
        pull.review_comment(command()),
        repo.open_pull({"a": ""}, body=command()),
        repo.open_issue(command()),
    ]
    pull.review(command())
    server.settle()
    assert server.jobs == 5
    assert [len(thread.replies) for thread in repo.threads] == [3, 1, 1]
    assert [post.reactions for post in reacted] == [[("bot", "eyes")]] * 4


def test_mentions_that_are_no_command_do_nothing(server, runner, pull):
    for body in ("> @benchbot -amd", "`@benchbot -amd`", "```\n@benchbot -amd\n```", "Ask @benchbot -amd"):
        pull.comment(body)
    server.settle()
    assert pull.replies == []


def test_the_bots_login_may_command_but_its_replies_may_not(server, runner, pull):
    pull.comment(command(), by="bot")
    server.settle()
    (reply,) = pull.replies
    marked = f"{command()}\n\n{reply.body.splitlines()[-1]}"
    pull.comment(marked)
    reply.edit(command(), by="maintainer")
    server.settle()
    assert server.jobs == 1
    pull.comment(f"{command()}\n\n> {reply.history[0].splitlines()[-1]}")
    server.settle()
    assert server.jobs == 2


def test_other_repositories_are_ignored(server, runner, forge):
    issue = forge.create_repo("owner/unserved").open_issue(command())
    server.settle()
    assert (issue.replies, server.jobs) == ([], 0)


def test_only_writers_and_the_allow_list_start_work(start, repo, pull):
    server = start(allowed_users="Friend, other")
    repo.roles |= {"triager": "triage", "keeper": "maintain"}
    for login, jobs in (("triager", 0), ("keeper", 1), ("owner", 2), ("friend", 3)):
        pull.comment(command(), by=login)
        server.settle()
        assert server.jobs == jobs


def test_a_thread_keeps_its_order_through_an_outage(server, runner, forge, pull):
    forge.faults.fail("GET .*/pulls/")
    pull.comment(command())
    pull.comment("@benchbot cancel")
    server.settle()
    assert any(reply.body.startswith("Cancelled 1 job.") for reply in pull.replies)


def test_a_bot_without_access_says_so(server, repo, pull):
    repo.roles["bot"] = "read"
    pull.comment(command())
    assert "403 Must have push access" in server.reply(pull)


def test_an_error_of_the_bots_own_still_ends_in_a_reply(server, pull, monkeypatch):
    monkeypatch.setattr(commands, "plan_jobs", lambda *_: 1 / 0)
    pull.comment(command())
    assert "an error of its own" in server.reply(pull)
