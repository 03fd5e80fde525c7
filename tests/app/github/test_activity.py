"""Polling, forks and statuses against real Gitea, whose lists and times are not the stand-in's."""

import base64
import re
from types import SimpleNamespace

import pytest

from app.demo.forge import wait_until
from app.store.tables import Request
from tests.app.harness import SNIPPET, Server, command, next_second, row, zipped
from tests.e2e.gitea import REPO, gitea_server
from workers.model.results import RESULTS_FILE, Arm, Results

pytestmark = pytest.mark.needs("gitea")


@pytest.fixture
def gitea():
    with gitea_server() as server:
        yield server


@pytest.fixture
def server(gitea, tmp_path):
    settings = {"github_api_url": gitea.api_url, "github_token": gitea.tokens["bot"], "repos": REPO}
    forge = SimpleNamespace(settings=lambda: settings, hooks=SimpleNamespace(flush=lambda: None))
    server = Server(forge, tmp_path / "data", poll=True, poll_seconds=0.5)
    yield server
    server.stop()


def test_a_moved_fork_then_its_pinned_command_by_an_edit_and_a_retry(gitea, server):
    fork = "/repos/stranger/wordlist"

    def push(name):
        content = base64.b64encode(name.encode()).decode()
        return gitea.call("stranger", "POST", f"{fork}/contents/{name}", content=content)["commit"]["sha"]

    def reply(text):
        return wait_until(lambda: next((body for body in gitea.replies(1) if text in body), None), what=text)

    def fork_updated():
        return gitea.call("stranger", "GET", fork)["updated_at"]

    base = gitea.repo("owner", "GET", "/branches/main")["commit"]["id"]
    gitea.call("stranger", "POST", f"/repos/{REPO}/forks", name="wordlist")
    push("reviewed")
    gitea.repo("stranger", "POST", "/pulls", title="Change", base="main", head="stranger:main")
    runner = server.runner()
    server.stop()
    comment = gitea.repo("maintainer", "POST", "/issues/1/comments", body=command())
    head = push("unreviewed")
    wait_until(lambda: fork_updated() >= comment["created_at"])
    server.start()
    pinned = re.search("```text\n(.*)\n```", reply("was pushed to"))[1]
    assert pinned == f"@benchbot -commits {base},{head}"

    next_second()
    gitea.repo("maintainer", "PATCH", f"/issues/comments/{comment['id']}", body=f"{pinned}\n{SNIPPET}")
    reply("`@benchbot retry` to run it")
    assert server.jobs == 0
    runner.greet()
    gitea.repo("maintainer", "POST", "/issues/1/comments", body="@benchbot retry")
    job = runner.take()
    server.settle()
    arms = [Arm(name=arm.name, sha=arm.commit.sha) for arm in job.spec.arms]
    assert [arm.sha for arm in arms] == [base, head]
    results = Results(arms=arms, rows=[row(arm=arms[1].name)])
    job.upload(zipped({RESULTS_FILE: results.model_dump_json()})).raise_for_status()
    job.finish().raise_for_status()
    server.settle()
    statuses = sorted(gitea.repo("owner", "GET", f"/statuses/{head}"), key=lambda status: status["id"])
    assert [(each["context"], each["status"]) for each in statuses] == [
        ("benchbot", "pending"),
        ("benchbot", "success"),
    ]


def test_a_duplicate_reply_is_deleted(gitea, server):
    gitea.repo("maintainer", "POST", "/issues", title="Help", body="")
    gitea.repo("maintainer", "POST", "/issues/1/comments", body="@benchbot help")
    (reply,) = wait_until(lambda: gitea.replies(1))
    server.settle()
    with server.bot.database.write() as session:
        session.get_one(Request, 1).reposted = True
    gitea.repo("bot", "POST", "/issues/1/comments", body=f"Late.\n\n{reply}")
    wait_until(lambda: gitea.replies(1) == [reply])
