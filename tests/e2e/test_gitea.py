"""The whole path with no stand-in: Gitea, Redis, the server and two sandboxed runners."""

import pytest

from app.demo.example import AFTER, BEFORE, COMMENT
from app.demo.fleet import Fleet
from app.demo.forge import wait_until
from app.demo.replies import download, is_final, results_at, zip_links
from tests.e2e.gitea import REPO, gitea_server
from tests.e2e.services import redis_server

pytestmark = pytest.mark.needs("gitea", "redis-server", "bwrap")

COMMAND = COMMENT.replace("@benchbot", "@benchbot -north -south").replace("[20, 500]", "[500]")


@pytest.fixture
def gitea():
    with gitea_server() as server:
        yield server


@pytest.fixture
def runners(gitea, tmp_path):
    with redis_server() as broker_url:
        settings = {
            "BENCHBOT_GITHUB_API_URL": gitea.api_url,
            "BENCHBOT_GITHUB_TOKEN": gitea.tokens["bot"],
            "BENCHBOT_WEBHOOK_SECRET": "secret",
            "BENCHBOT_REPOS": REPO,
            "BENCHBOT_BROKER_URL": broker_url,
        }
        with Fleet(tmp_path, settings) as fleet:
            fleet.start_server()
            hook = {"url": fleet.webhook_url, "content_type": "json", "secret": "secret"}
            events = ["issues", "issue_comment", "pull_request", "pull_request_comment"]
            gitea.repo("owner", "POST", "/hooks", type="gitea", active=True, config=hook, events=events)
            yield [fleet.start_runner(name, "--label", name) for name in ("north", "south")]


def final_reply(gitea, zips):
    def find():
        return next(
            (body for body in gitea.replies(1) if is_final(body) and len(zip_links(body)) == zips), None
        )

    return wait_until(find, 150, f"a final reply with {zips} zips")


def test_comment_tables_zip_edit_and_a_stranger(gitea, runners):
    base = gitea.write("wordlist.py", BEFORE)
    head = gitea.write("wordlist.py", AFTER, sha=base["content"]["sha"], new_branch="linear")
    gitea.repo("maintainer", "POST", "/pulls", title="Make unique() linear", base="main", head="linear")

    comment = gitea.repo("maintainer", "POST", "/issues/1/comments", body=COMMAND)
    first = final_reply(gitea, zips=2)
    _, *sections = first.split("\n#### ")
    assert [section.split()[0] for section in sections] == ["`-north`", "`-south`"]
    for section in sections:
        assert "| unique " in section
        results = results_at(*zip_links(section))
        assert [arm.sha for arm in results.arms] == [base["commit"]["sha"], head["commit"]["sha"]]
        assert [(row.verdict, row.outputs) for row in results.rows] == [("faster", "same")]
    archive = download(zip_links(first)[0])
    assert archive.testzip() is None
    assert {"results.json", "report.md", "report.html", "logs/job.log", "snippet.py"} <= set(
        archive.namelist()
    )
    reactions = gitea.repo("owner", "GET", f"/issues/comments/{comment['id']}/reactions")
    assert [reaction["content"] for reaction in reactions] == ["eyes"]

    edited = COMMAND.replace(" -north", "").replace("bench_unique", "bench_edited")
    gitea.repo("maintainer", "PATCH", f"/issues/comments/{comment['id']}", body=edited)
    second = final_reply(gitea, zips=3)
    latest, _, earlier = second.partition("<details><summary>Earlier result")
    assert "| edited " in latest
    assert zip_links(earlier) == zip_links(first)

    gitea.repo("stranger", "POST", "/issues/1/comments", body=COMMAND)
    wait_until(lambda: any("write permission" in body for body in gitea.replies(1)), what="the refusal")
    # A slow machine also earns one-line pings, which mention the requester.
    assert len([body for body in gitea.replies(1) if not body.startswith("@maintainer")]) == 2
    assert [runner.log.count(": started") for runner in runners] == [1, 2]
