import zipfile

from typer.testing import CliRunner

from app.cli.main import cli
from app.demo.replies import zip_links
from tests.app.harness import command


def test_a_reply_says_that_its_links_are_local_and_how_to_get_the_zip(start, pull, tmp_path, monkeypatch):
    server = start(public_url="")
    pull.comment(command())
    server.runner().take().complete()
    reply = server.reply(pull)
    assert "its links work only on its own machine. There, `benchbot artifacts get LINK`" in reply
    (link,) = zip_links(reply)
    monkeypatch.chdir(tmp_path)

    def get(*arguments, data="elsewhere"):
        environment = {"BENCHBOT_DATA_DIR": data, "no_proxy": "127.0.0.1"}
        return CliRunner().invoke(cli, ["artifacts", "get", *arguments], env=environment)

    saved = get(link).stdout.strip()
    assert "File exists" in get(link).stderr
    assert "not a job's link" in get("12").stderr
    assert "no such zip" in get(f"{server.url}/jobs/{'0' * 32}").stderr
    server.stop()
    assert "did not answer" in get(link, "--out=failed.zip").stderr
    assert get(link, "--out=copied.zip", data="data").exit_code == 0
    assert {path.name for path in tmp_path.glob("*.zip")} == {saved, "copied.zip"}
    for name in (saved, "copied.zip"):
        with zipfile.ZipFile(name) as archive:
            assert "results.json" in archive.namelist()
