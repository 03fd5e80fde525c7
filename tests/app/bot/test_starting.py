import shlex

import pytest
from pydantic import ValidationError

from app.children import BENCHBOT
from app.demo.forge import wait_until
from app.settings import ServerSettings
from app.store.tokens import issue_token


def test_a_waiting_job_starts_a_runner_that_leaves_when_idle(start, forge, repo, tmp_path, monkeypatch):
    repo.push({".benchbot.toml": '[suites.quick]\nrun = "true"'})
    runner = [*BENCHBOT, "runner", "--label=spare", "--no-sandbox", "--exit-when-idle", "--idle-seconds=5"]
    log = tmp_path / "started"
    script = f"env >> {log}; {shlex.join(runner)}; echo left >> {log}"
    server = start(start_commands=f"other=false; spare=sh -c {shlex.quote(script)}")
    server.runner("amd")
    with server.bot.database.write() as session:
        monkeypatch.setenv("BENCHBOT_RUNNER_TOKEN", issue_token(session, "spare"))
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    monkeypatch.setenv("BENCHBOT_SERVER_URL", server.url)
    monkeypatch.setenv("BENCHBOT_DATA_DIR", str(server.bot.settings.data_dir))
    monkeypatch.setenv("BENCHBOT_GITHUB_TOKEN", forge.token)

    repo.open_issue("@benchbot -spare -budget 0.1").wait_for_reply("| quick", seconds=200)
    wait_until(lambda: log.read_text().endswith("left\n"))
    assert log.read_text().count("BENCHBOT_SERVER_URL") == 1
    assert forge.token not in log.read_text()


def test_a_command_without_labels_is_refused():
    with pytest.raises(ValidationError, match="LABELS=COMMAND"):
        ServerSettings(_env_file=None, start_commands="/opt/start")
