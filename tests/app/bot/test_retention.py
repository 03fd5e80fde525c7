import os

from app.bot.retention import sweep
from tests.app.harness import command


def test_old_files_go_and_their_links_say_so(start, pull):
    server = start(max_stored_bytes=1_500_000)
    runner, artifacts = server.runner(), server.bot.artifacts
    zips = []
    for size in (10, 1_000_000, 1_000_000):
        pull.comment(command())
        runner.take().complete(files={"large.bin": bytes(size)})
        zips += set(artifacts.folder.glob("*.zip")) - set(zips)
    pull.comment(command())
    runner.take().beat(log="still running")
    (live_log,), abandoned = artifacts.folder.glob("*.log"), artifacts.folder / "incoming-abandoned"
    abandoned.mkdir()
    for path in (zips[0], live_log, abandoned):
        os.utime(path, (0, 0))

    sweep(server.bot)
    assert set(artifacts.folder.iterdir()) == {zips[2], live_log}
    for url in (artifacts.zip_url(zips[0].stem), artifacts.file_url(zips[1].stem, "report.html")):
        response = server.http.get(url)
        assert (response.status_code, "This link has expired" in response.text) == (410, True)
    page = server.http.get(artifacts.page_url(zips[0].stem)).text
    assert "PR is faster" in page
    assert "have expired" in page
