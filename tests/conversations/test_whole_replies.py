"""A comment goes in, and the bot's whole reply comes out."""

import re

from tests.app.harness import command
from workers.model.results import Failure


def plain(reply, **shas):
    """Without what differs from run to run. A target's own report is shortened to REPORT."""
    text = re.sub(r"\n\n<!-- benchbot:\w+ -->$", "", reply)
    text = re.sub(r"http://127\.0\.0\.1:\d+/(artifacts|jobs)/[0-9a-f]{32}", "LINK", text)
    text = re.sub(r"(#### [^\n]*\n\n)(?!\[).*?(?=\n\n\[Artifacts)", r"\1REPORT", text, flags=re.DOTALL)
    for name, sha in shas.items():
        text = text.replace(sha[:12], name)
    return text


def test_one_reply_goes_from_queued_to_done(server, runner, repo, pull):
    shas = {"BASE": repo.tip(), "HEAD": pull.head_sha}
    comment = pull.comment(command("-amd"))
    assert plain(server.reply(pull), **shas) == (
        "**Queued**.\n\n"
        "Sides: Main at the merge base with `BASE`; PR at `HEAD`.\n\n"
        "<sub>For `@benchbot -amd`. To stop it, comment `@benchbot cancel`.</sub>"
    )
    assert comment.reactions == [("bot", "eyes")]

    job = runner.take()
    job.beat(step="build", log="compiling\n")
    assert plain(server.reply(pull), **shas) == (
        "**Running** the build step.\n\n"
        "Sides: Main at the merge base with `BASE`; PR at `HEAD`.\n\n"
        "#### `-amd`\n\n"
        "[Log](LINK/logs/job.log) · [Job page](LINK)\n\n"
        "<sub>For `@benchbot -amd`. To stop it, comment `@benchbot cancel`.</sub>"
    )

    job.complete()
    reply = server.reply(pull)
    verdict, _, rest = plain(reply).partition("\n\n")
    assert verdict.startswith("**PR is faster**")
    assert rest == (
        "#### `-amd`\n\n"
        "REPORT\n\n"
        "[Artifacts (zip)](LINK.zip) · [Log](LINK/logs/job.log) · [Job page](LINK)\n\n"
        "<sub>For `@benchbot -amd`. To run it again, edit the command or comment `@benchbot retry`.</sub>"
    )
    for fact in ("Test CPU", "| parse |", *(sha[:12] for sha in shas.values())):
        assert fact in reply
    assert len(pull.replies) == 1


def test_each_target_has_its_verdict_first_and_its_own_section(server, runner, pull):
    arm = server.runner("linux", "arm64")
    pull.comment(command("-amd -arm"))
    runner.take().complete()
    arm.take().complete(failure=Failure(step="build", message="make failed.", excerpt="lib.c:3: error"))
    reply = server.reply(pull)
    first, second, rest = plain(reply).split("\n", 2)
    assert first.startswith("- `-amd`: **PR is faster**")
    assert second.startswith("- `-arm`: **Failed** in the build step")
    assert re.findall(r"#### (.*)\n\nREPORT", rest) == ["`-amd`", "`-arm`"]
    assert "lib.c:3: error" in reply


def test_a_stranger_gets_one_short_reply(server, runner, pull):
    comment = pull.comment(command(), by="stranger")
    comment.edit(command("-amd"))
    assert plain(server.reply(pull)) == (
        "**Not run**: that takes write permission on the repository that is measured. "
        "A maintainer can post the same command."
    )
    assert (len(pull.replies), server.jobs, comment.reactions) == (1, 0, [])


def test_an_unknown_target_gets_the_nearest_and_those_on_offer(server, runner, pull):
    pull.comment(command("-amdd -linux"))
    assert plain(server.reply(pull)) == (
        "**Not run**: no runner offers `-amdd`. The nearest is `-amd`.\n\n"
        "```text\n@benchbot -amd -linux\n```\n\n"
        "A target is one of a pool's labels, or several joined by `_`. On offer:\n\n"
        "- `amd` `linux` `x64`"
    )
    assert server.jobs == 0


def test_queue_and_cancel(server, runner, repo, pull):
    other = repo.open_pull({"other.py": ""})
    first, second = pull.comment(command("-amd")), other.comment(command())
    job = runner.take()
    assert "**Queued**, behind 1 other job." in server.reply(other)

    pull.comment("@benchbot queue")
    assert re.sub(r"\(http\S+-(\d+)\)", r"(\1)", plain(server.reply(pull))) == (
        f"- [Thread 1]({first.id}), for maintainer on `-amd`: running\n"
        f"- [Thread 2]({second.id}), for maintainer: queued\n\n"
        "| Pool | State | Running | Queued |\n"
        "|---|---|--:|--:|\n"
        "| `amd` `linux` `x64` | online | 1 | 1 |"
    )

    pull.comment("@benchbot cancel", by="stranger")
    assert "write permission" in server.reply(pull)
    assert not job.beat().cancel

    pull.comment("@benchbot cancel")
    assert plain(server.reply(pull)) == "Cancelled 1 job."
    assert pull.replies[0].body.startswith("**Cancelled**.\n")
    assert job.beat().cancel
    assert server.reply(other).startswith("**Queued**")


def test_retry_repeats_the_last_permitted_command_on_the_new_head(server, runner, pull):
    pull.comment("@benchbot retry")
    assert plain(server.reply(pull)) == "This thread has no command to run again."
    pull.comment(command("-amd"))
    first = runner.take()
    pull.comment(command(snippet="```python\ndef bench_theirs(): pass\n```"), by="stranger")
    pull.add_commit({"lib.py": "faster\n"}, "More")
    pull.comment("@benchbot retry")
    second = runner.take()
    assert (second.spec.snippet, second.shas[1]) == (first.spec.snippet, pull.head_sha)
    assert first.beat().cancel
    second.complete()
    assert server.reply(pull).startswith("**PR is faster**")


def test_help_lists_every_option_and_target_and_does_not_answer_itself(server, runner, pull):
    pull.comment("@benchbot help", by="stranger")
    reply = server.reply(pull)
    for text in ("| `-pr N` |", "| `@benchbot retry` |", "- `amd` `linux` `x64`"):
        assert text in reply
    assert len(pull.replies) == 1


def test_a_slow_command_also_gets_a_one_line_mention(start, pull):
    server = start(ping_seconds=0)
    runner = server.runner()
    pull.comment(command())
    runner.take().complete()
    server.settle()
    reply, ping = pull.replies
    pattern = rf"@maintainer \*\*PR is faster\*\*.* \[See the reply\]\(\S+-{reply.id}\)\. <!-- \S+ -->"
    assert re.fullmatch(pattern, ping.body)
