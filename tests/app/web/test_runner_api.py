from tests.app.harness import command, zipped
from workers.model import protocol
from workers.model.results import Failure


def test_a_runner_touches_only_the_job_that_it_holds(server, runner, pull):
    twin, elsewhere = server.runner(), server.runner("arm64")
    pull.comment(command("-amd"))
    job_id = runner.next_message()
    assert elsewhere.claim(job_id, "e" * 16).status_code == 409
    assert runner.claim(job_id + 1, "r" * 16).status_code == 409
    assert runner.claim(job_id, "r" * 16).json() == runner.claim(job_id, "r" * 16).raise_for_status().json()
    assert twin.claim(job_id, "r" * 16).status_code == 409
    for who, lease in ((twin, "r" * 16), (runner, "x" * 16)):
        for path, method in ((protocol.HEARTBEAT_PATH, "POST"), (protocol.ARTIFACT_PATH, "PUT")):
            assert who.send(method, path.format(job_id=job_id), "{}", lease).status_code == 409
    runner.token = "unknown"
    assert runner.post(protocol.HELLO_PATH, runner.hello).status_code == 401


def test_bad_uploads_are_refused_and_leave_nothing(start, pull):
    server = start(max_artifact_bytes=50_000)
    runner = server.runner()
    pull.comment(command())
    job = runner.take()
    for content, status in (
        (b"not a zip", 422),
        (zipped({"other": ""}), 422),
        (zipped({"results.json": '{"version": 0}'}), 422),
        (job.archive(files={"report.html": "forged"}), 422),
        (iter([b"x" * 30_000] * 2), 413),
    ):
        assert job.upload(content).status_code == status
    assert job.finish().status_code == 422
    assert list((server.bot.settings.data_dir / "artifacts").iterdir()) == []

    job.finish(failure=Failure(step="upload", message="The zip is too large.")).raise_for_status()
    reply = server.reply(pull)
    assert "The zip is too large." in reply
    assert ".zip" not in reply


def test_a_job_can_be_given_back_any_number_of_times_and_finished_twice(server, runner, pull):
    pull.comment(command())
    for _ in range(4):
        runner.take().finish(give_back=True).raise_for_status()
    job = runner.take().complete()
    assert job.finish().status_code == 204
    assert "faster" in server.reply(pull)


def test_a_run_that_measured_nothing_is_a_failure(server, runner, pull):
    pull.comment(command())
    runner.take().complete(rows=[])
    assert server.reply(pull).startswith("**Failed** in the measure step")
