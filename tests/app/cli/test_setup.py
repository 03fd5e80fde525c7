from contextlib import contextmanager

import httpx
import pytest
from dotenv import dotenv_values

from app.github.registration import form_url
from tests.app.cli.command_line import run, start
from tests.app.operating.manifest_forge import ManifestForge
from tests.browser import browser, page  # noqa: F401


@pytest.fixture
def forge(tmp_path):
    with ManifestForge(tmp_path / "forge") as running:
        running.create_repo("owner/name")
        yield running


def arguments(forge):
    return ["setup", "--repo", "owner/name", "--public-url", f"{forge.url}/bot/"]


@contextmanager
def setting_up(forge, folder, *flags):
    with start(*arguments(forge), *flags, cwd=folder, BENCHBOT_GITHUB_API_URL=forge.api_url) as process:
        try:
            yield process, process.stdout.readline().split()[1]
        finally:
            process.kill()


@pytest.mark.needs("chromium")
def test_it_registers_an_app_whose_settings_work(forge, tmp_path, page):  # noqa: F811
    (tmp_path / ".env").write_text("# Mine.\nBENCHBOT_APP_ID=\nBENCHBOT_NAME=speedy")
    with setting_up(forge, tmp_path, "--organization") as (process, link):
        page.goto(link)
        page.get_by_text("Continue on GitHub").click()
        page.get_by_text("Create GitHub App").click()
        install = page.get_by_text("Install the App").get_attribute("href")
        assert process.wait(30) == 0
        said = process.stdout.read() + process.stderr.read() + page.content()
    assert install == f"{forge.url}/apps/benchbot/installations/new"
    assert "PRIVATE KEY" not in said and forge.hooks.secret not in said

    ((organization, manifest),) = forge.registered
    assert (organization, manifest["name"], manifest["public"]) == ("owner", "speedy-owner", False)
    assert manifest["hook_attributes"] == {"url": f"{forge.url}/bot/webhook"}
    written = {name for name, level in manifest["default_permissions"].items() if level != "read"}
    assert written == {"issues", "pull_requests", "checks"}

    assert [(tmp_path / name).stat().st_mode & 0o777 for name in (".env", "app.pem")] == [0o600] * 2
    assert (tmp_path / ".env").read_text().startswith("# Mine.\nBENCHBOT_APP_ID=4242\nBENCHBOT_NAME=speedy\n")
    values = dotenv_values(tmp_path / ".env")
    assert values["BENCHBOT_WEBHOOK_SECRET"] == forge.hooks.secret
    assert values["BENCHBOT_GITHUB_API_URL"] == forge.api_url
    assert "ok    Credentials: They are those of the App" in run("doctor", "--server", cwd=tmp_path).stdout
    assert "credentials here already" in run(*arguments(forge), cwd=tmp_path).stderr


def test_a_stranger_gets_nowhere_and_a_stale_code_writes_nothing(forge, tmp_path):
    with setting_up(forge, tmp_path) as (process, link), httpx.Client(trust_env=False) as client:
        base, _, state = link.partition("?")
        assert client.get(base).status_code == 403
        assert client.get(f"{base}registered?code=1&state=guessed").status_code == 403
        assert "were not saved: 404" in client.get(f"{base}registered?code=1&{state}").text
        assert process.wait(30) == 1
    assert [path.name for path in tmp_path.iterdir()] == ["forge"]


@pytest.mark.parametrize(
    ("more", "cause"),
    [
        (["--repo", "name"], "owner/name, not name"),
        (["--repo", "other/name"], "one owner"),
        (["--public-url", "bench.example.org"], "must be an address"),
    ],
)
def test_it_says_what_is_wrong_before_anything_is_registered(forge, tmp_path, more, cause):
    assert cause in run(*arguments(forge), *more, cwd=tmp_path, BENCHBOT_GITHUB_API_URL=forge.api_url).stderr


def test_the_form_goes_to_the_web_host():
    assert form_url("https://api.github.com", None, "s") == "https://github.com/settings/apps/new?state=s"
    assert form_url("https://api.example.org/api/v3", "o", "s").startswith("https://api.example.org/org")
