import re
import zipfile

import pytest
from playwright.sync_api import expect
from sqlalchemy import select, update

from app.bot.polling import poll
from app.store.tables import Job
from tests.app.harness import command, row
from tests.browser import PHONE, browser, page  # noqa: F401

SLOW = {"timeout": 30_000}


def links(server):
    with server.bot.database.read() as session:
        return session.scalars(select(Job.link).order_by(Job.id)).all()


@pytest.mark.needs("chromium")
def test_from_the_queue_to_a_live_log_and_a_download(server, runner, pull, page):  # noqa: F811
    pull.comment(command("-amd"))
    runner.take().complete()
    with server.bot.database.write() as session:
        session.execute(update(Job).values(started_at=Job.finished_at - 7200))
    pull.comment(command("-amd -linux -x64"))
    job = runner.take()
    job.beat(step="build", log="<script>alert(1)</script>\n")
    runner.greet()

    page.goto(server.url)
    rows = page.locator("#queue tr")
    expect(rows.nth(1)).to_contain_text(re.compile(r"Job 2.*owner/demo#1.*-amd.*running", re.S))
    expect(rows.nth(3)).to_contain_text(re.compile(r"queued\s*2\s*in about 4 h"))
    expect(page.locator("#runners")).to_contain_text(
        re.compile(rf"{runner.name}\s*busy.*amd linux x64", re.S)
    )
    page.set_viewport_size(PHONE)
    assert page.evaluate("document.documentElement.scrollWidth") == PHONE["width"]
    verdict = page.locator("#recent .wraps").bounding_box()
    assert verdict["x"] + verdict["width"] <= PHONE["width"]

    page.get_by_role("link", name="Job 2").click()
    expect(page.locator("#log")).to_contain_text("<script>alert(1)</script>")
    job.beat(log="linking\n")
    expect(page.locator("#log")).to_contain_text("linking", **SLOW)

    probe = "<body><script>document.body.textContent = 'origin ' + self.origin</script>"
    job.complete([row(name="<img src=x onerror=alert(1)>")], files={"a page#.html": probe})
    expect(page.locator("#results table")).to_contain_text("<img src=x", **SLOW)
    with page.expect_download() as download:
        page.get_by_role("link", name="All files").click()
    assert zipfile.is_zipfile(download.value.path())
    page.get_by_role("link", name="a page#.html").click()
    expect(page.locator("body")).to_have_text("origin null")


def test_private_jobs_show_only_their_place(start, forge, repo, pull):
    secret = forge.create_repo("owner/secret", private=True)
    server = start()
    runner = server.runner()
    for _ in range(2):
        secret.open_issue(command())
    secret.open_issue(command("-pr owner/demo#1"))
    pull.comment(command())
    runner.take().complete()
    server.settle()
    *private, public = links(server)
    overview = server.http.get(server.url).text
    assert [word for word in ("secret", "faster", *private) if word in overview] == []
    assert (overview.count(">Private<"), public in overview) == (2, True)
    assert "faster" in server.http.get(f"{server.url}/jobs/{private[0]}").text

    repo.private = True
    poll(server.bot)
    assert public not in server.http.get(server.url).text
