import os
import re
import subprocess
import sys

import httpx
import psutil
import pytest
from typer.testing import CliRunner

from app.cli.main import cli
from app.demo.fleet import Fleet
from app.demo.forge import wait_until


@pytest.mark.parametrize(
    ("name", "value"),
    [("BENCHBOT_WEBHOOK_SECRET", ""), ("BENCHBOT_GITHUB_TOKEN", ""), ("BENCHBOT_REPOS", "no-owner")],
)
def test_it_does_not_start_with_a_bad_setting(forge, repo, tmp_path, monkeypatch, name, value):
    monkeypatch.chdir(tmp_path)
    result = CliRunner().invoke(cli, ["serve"], env=forge.settings() | {name: value})
    assert result.exit_code == 1
    assert name in result.stderr


def test_its_runner_joins_without_the_servers_secrets_and_stops_with_it(forge, pull, tmp_path):
    # A project's own package of this name must not be taken for benchbot's.
    (tmp_path / "app").mkdir()
    (tmp_path / "app/__init__.py").write_text("raise SystemExit(3)")
    log = tmp_path / "log"
    arguments = ["serve", "--port=0", "--with-runner", "--no-sandbox", "--label=desk"]
    with (
        log.open("w") as output,
        subprocess.Popen(
            [sys.executable, "-P", "-m", "app.cli.main", *arguments],
            env=os.environ | forge.settings() | {"BENCHBOT_DATA_DIR": str(tmp_path / "data")},
            cwd=tmp_path,
            stderr=output,
        ) as process,
    ):
        try:
            wait_until(lambda: "Ready in pool" in log.read_text() or process.poll() is not None)
            assert process.poll() is None, log.read_text()
            url = re.search(r"Listening on (\S+)", log.read_text())[1]
            assert httpx.get(f"{url}/healthz", trust_env=False).status_code == 200
            forge.hooks.url = f"{url}/webhook"
            pull.comment("@benchbot queue")
            pull.wait_for_reply("`desk`")
            (child,) = psutil.Process(process.pid).children()
            assert not {forge.token, forge.hooks.secret} & set(child.environ().values())
        finally:
            process.terminate()
    assert not child.is_running()


def test_sigterm_lets_its_runner_finish_and_the_reply_go_out(forge, repo, tmp_path):
    repo.push({".benchbot.toml": '[suites.nap]\nrun = "sleep 1"'})
    with Fleet(tmp_path, forge.settings() | {"TMPDIR": str(tmp_path)}) as fleet:
        server = fleet.start_server("--with-runner", "--no-sandbox")
        forge.hooks.url = fleet.webhook_url
        issue = repo.open_issue("@benchbot -budget 0.1")
        server.wait_for_log("Job 1: started")
        server.process.terminate()
        server.process.wait(120)
    (reply,) = issue.replies
    assert "| nap" in reply.body
    assert "job=1 The job ended: done" in server.log
