"""-asm and -perf from a comment and from the command line, with the real engine."""

import re

import pytest

from tests.app.cli.command_line import run
from tests.app.harness import command
from tests.browser import browser, page  # noqa: F401
from tests.repos import Repo
from tests.workers.explain import planted
from tests.workers.explain.asm.test_run import LIBRARY, SLOWER
from workers.runner.archive import write_archive

pytestmark = pytest.mark.needs("bwrap", "cc", "objdump", "perf", "chromium")


def test_the_links_of_a_reply_open_pages_with_the_jobs_data(server, runner, pull, page, tmp_path):  # noqa: F811
    planted.run_planted(tmp_path / "job", "c", perf=True, asm=True, budget_seconds=0.1)
    write_archive(tmp_path / "job/out", tmp_path / "job.zip", 10 << 20)
    pull.comment(command("-perf -asm"))
    job = runner.take()
    job.upload((tmp_path / "job.zip").read_bytes()).raise_for_status()
    job.finish().raise_for_status()
    links = dict(re.findall(r"\[([^\]]+)\]\((\S+?)\)", server.reply(pull)))

    page.goto(links["side by side"])
    assert page.locator(".sizes a").all_inner_texts() == ["check"]
    page.goto(links["flame graphs"])
    page.locator(".difference").get_by_text("check", exact=True).wait_for()
    page.get_by_text("folded stacks").first.click()
    page.get_by_text("bench_all;parse").wait_for()


def test_the_bot_asks_for_no_suite_when_only_code_is_wanted(runner, repo, pull):
    repo.push(LIBRARY)
    for thread, flags, arms in (
        (pull, "-asm", 2),
        (pull, "-costmodel", 2),
        (repo.open_issue(), "-costmodel", 0),
    ):
        thread.comment(f"@benchbot {flags}")
        assert sum(map(bool, runner.take().shas)) == arms


def test_compare_asks_for_no_suite_when_only_code_is_wanted(tmp_path):
    clone = Repo(tmp_path / "clone", LIBRARY)
    clone.write(SLOWER)

    done = run("compare", "-asm", cwd=clone.path, BENCHBOT_DATA_DIR=tmp_path / "data")

    assert done.returncode == 0, done.stdout + done.stderr
    assert "The code differs in 1 function." in done.stdout
