import os

import pytest

from app.demo.forge import Forge, auth
from app.demo.loopback import free_port
from app.operating.doctor import examine
from app.operating.machine_checks import check_tuning
from tests.app.cli.command_line import run
from tests.e2e.services import redis_server


@pytest.fixture
def ask(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in [name for name in os.environ if name.startswith("BENCHBOT_")]:
        monkeypatch.delenv(name)

    def examined(settings, **more):
        for name, value in (settings | {f"BENCHBOT_{name}": value for name, value in more.items()}).items():
            monkeypatch.setenv(name, value)
        findings = list(examine(as_server=True, as_runner=False))
        assert all(finding.fix for finding in findings if finding.level != "ok")
        return "\n".join(map(str, findings))

    return examined


@pytest.fixture
def forge(tmp_path):
    with Forge(tmp_path / "forge") as running:
        running.create_repo("owner/name")
        yield running


def test_a_token(forge, ask):
    assert "FAIL" not in ask(forge.settings())
    assert "FAIL  owner/typo: " in ask(forge.settings(), REPOS="owner/typo")
    assert "FAIL  owner/name: " in ask(
        forge.settings(), GITHUB_TOKEN=forge.credentials.personal_token("reader")
    )
    assert "401 Bad credentials" in ask(forge.settings(), GITHUB_TOKEN="expired")
    assert "Check BENCHBOT_GITHUB_API_URL" in ask(forge.settings(), GITHUB_API_URL=forge.url)
    assert "did not answer" in ask(forge.settings(), GITHUB_API_URL=f"http://127.0.0.1:{free_port()}")
    assert "BENCHBOT_MEMORY_GB is wrong" in ask(forge.settings(), MEMORY_GB="8G")


def test_an_app(forge, ask, monkeypatch, tmp_path):
    forge.app = True
    monkeypatch.setitem(auth.APP_PERMISSIONS, "checks", "write")
    assert "FAIL" not in ask(forge.settings())
    monkeypatch.setitem(auth.APP_PERMISSIONS, "contents", "write")
    assert "does not need contents: write" in ask(forge.settings())
    monkeypatch.setitem(auth.APP_PERMISSIONS, "checks", "read")
    assert "lacks checks: write" in ask(forge.settings())
    forge.repos[0].app_installed = False
    assert "not installed there" in ask(forge.settings())
    assert "belong to the same App" in ask(forge.settings(), APP_ID="1")
    broken = tmp_path / "broken.pem"
    broken.write_text("-----BEGIN PRIVATE KEY-----")
    broken.chmod(0o644)
    said = ask(forge.settings(), PRIVATE_KEY_FILE=str(broken))
    assert "key cannot be read" in said and f"Every user can read {broken}" in said


@pytest.mark.needs("redis-server")
def test_the_broker(forge, ask):
    with redis_server() as url:
        assert "ok    Broker: Redis answers" in ask(forge.settings(), BROKER_URL=url)
        for wrong in ("hunter2", "hunter2/x"):
            said = ask(
                forge.settings(), BROKER_URL=url.replace("password", wrong).replace("//", "//127.0.0.1")
            )
            assert "FAIL  Broker" in said and "hunter2" not in said
    assert "FAIL  Broker" in ask(forge.settings(), BROKER_URL=url)


@pytest.mark.needs("bwrap", "cc")
def test_the_machine(tmp_path):
    (tmp_path / "tools/bin").mkdir(parents=True)
    (tmp_path / "tools/bin/go").write_text("#!/bin/sh\necho a toolchain of my own")
    for path in ("tools", "tools/bin", "tools/bin/go"):
        (tmp_path / path).chmod(0o755)
    done = run("doctor", cwd=tmp_path, BENCHBOT_TOOLCHAINS=tmp_path / "tools", BENCHBOT_DATA_DIR=tmp_path)
    assert done.returncode == 0, done.stdout
    for line in ("ok    Sandbox", "ok    C: ", "ok    Go: a toolchain of my own", "Noise: The middle 80%"):
        assert line in done.stdout
    done = run("doctor", "--runner", cwd=tmp_path, PATH="", BENCHBOT_DATA_DIR=tmp_path)
    assert done.returncode == 1
    for line in ("FAIL  Sandbox: bubblewrap", "FAIL  git", "BENCHBOT_RUNNER_TOKEN is not set"):
        assert line in done.stdout, done.stderr


def test_a_clock_speed_that_varies(tmp_path):
    governor = tmp_path / "cpu0/cpufreq/scaling_governor"
    governor.parent.mkdir(parents=True)
    governor.write_text("powersave\n")
    (finding,) = check_tuning(tmp_path)
    assert finding.fix == f"echo performance | sudo tee {tmp_path}/cpu*/cpufreq/scaling_governor"
    governor.write_text("performance\n")
    assert not list(check_tuning(tmp_path))
