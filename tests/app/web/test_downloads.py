import io
import re
import zipfile

from tests.app.harness import command


def link(reply, label):
    return re.search(rf"\[{re.escape(label)}\]\((\S+)\)", reply)[1]


def test_the_log_is_live_and_the_zip_survives_a_restart(server, runner, pull):
    pull.comment(command())
    job = runner.take()
    job.beat(step="fetch", log="one\n")
    job.beat(step="build", log="two\n")
    log = link(server.reply(pull), "Log")
    assert server.http.get(log).text == "one\ntwo\n"

    job.complete()
    url = link(server.reply(pull), "Artifacts (zip)")
    server.restart()
    archive = zipfile.ZipFile(io.BytesIO(server.http.get(url).content))
    assert set(archive.namelist()) == {
        "results.json",
        "logs/job.log",
        "report.md",
        "report.html",
        "reproduce.sh",
    }
    assert archive.read("reproduce.sh").startswith(b"benchbot compare snippet.py")
    assert server.http.get(log).text == "The whole log.\n"
    for wrong in (
        re.sub("[0-9a-f]{32}", "0" * 32, url),
        log + "x",
        f"{server.url}/artifacts/%2e%2e/benchbot.sqlite",
    ):
        assert server.http.get(wrong).status_code == 404


def test_an_uploaded_page_runs_script_only_in_an_origin_of_its_own(server, runner, pull):
    pull.comment(command())
    runner.take().complete(files={"page.html": "<script></script>", "page.xhtml": "<script></script>"})
    folder = link(server.reply(pull), "Artifacts (zip)").removesuffix(".zip")
    page = server.http.get(f"{folder}/page.html").headers
    assert page["content-security-policy"].split(";")[0] == "sandbox allow-scripts"
    assert page["x-content-type-options"] == "nosniff"
    assert server.http.get(f"{folder}/page.xhtml").headers["content-type"] == "application/octet-stream"
