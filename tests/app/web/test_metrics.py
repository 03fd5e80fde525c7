from tests.app.harness import command


def test_metrics_count_jobs_and_runners(server, runner, pull):
    pull.comment(command("-amd -linux -x64"))
    runner.take().complete()
    server.settle()
    lines = server.http.get(f"{server.url}/metrics").text.splitlines()
    assert {
        'benchbot_jobs{state="done"} 1.0',
        'benchbot_waiting{in="queue"} 2.0',
        'benchbot_waiting{in="replies"} 0.0',
        "benchbot_runners_online 1.0",
    } <= set(lines)
    assert "benchbot_webhook_seconds_count 0.0" not in lines
