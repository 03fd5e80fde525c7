"""`benchbot demo` in a browser."""

import os
import shutil
import subprocess
import zipfile

import psutil
import pytest
from playwright.sync_api import expect, sync_playwright

from app.children import BENCHBOT

SNIPPET = (
    "@benchbot\n```python\nfrom wordlist import unique\ndef bench_{}():\n    return unique(range(300))\n```"
)


@pytest.fixture
def demo(tmp_path_factory):
    folder = tmp_path_factory.mktemp("demo")
    # A server's own settings must not leak into the demo.
    env = os.environ | {"TMPDIR": str(folder), "BENCHBOT_NAME": "another"}
    with subprocess.Popen([*BENCHBOT, "demo"], env=env, stdout=subprocess.PIPE, text=True) as process:
        try:
            yield next(line.split()[-1] for line in process.stdout if line.startswith("Post and edit"))
            children = psutil.Process(process.pid).children(recursive=True)
        finally:
            process.terminate()
    assert process.returncode == 0
    assert [child for child in children if child.is_running()] == []
    assert list(folder.iterdir()) == []


@pytest.mark.needs("chromium")
def test_post_edit_download_and_delete(demo, tmp_path):
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        errors = []
        page.on("pageerror", lambda error: errors.append(error))
        page.on("console", lambda message: message.type == "error" and errors.append(message.text))
        page.goto(demo)
        expect(page.locator(".reply table").first).to_contain_text("unique")

        page.get_by_label("Add a comment").fill(SNIPPET.format("posted"))
        page.get_by_role("button", name="Comment").click()
        comment, reply = page.locator(".own").nth(1), page.locator(".reply").nth(1)
        expect(reply.locator("table").first).to_contain_text("posted", timeout=90_000)

        comment.get_by_role("button", name="Edit").click()
        comment.get_by_label("Edit the comment").fill(SNIPPET.format("edited"))
        comment.get_by_role("button", name="Save").click()
        expect(reply.locator("table").first).to_contain_text("edited", timeout=90_000)
        expect(reply.get_by_text("Earlier result")).to_be_visible()
        page.screenshot(path=tmp_path / "thread.png", full_page=True)

        with page.expect_download() as download:
            reply.get_by_role("link", name="zip").first.click()
        assert b"bench_edited" in zipfile.ZipFile(download.value.path()).read("snippet.py")

        comment.get_by_role("button", name="Delete").click()
        expect(page.locator(".own")).to_have_count(1, timeout=30_000)
        assert errors == []
