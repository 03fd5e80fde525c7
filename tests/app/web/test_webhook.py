import hashlib
import hmac
import json
from urllib.parse import urlencode

from app.web import webhook
from tests.app.harness import command


def deliver(server, body, signed=None, event="issue_comment", secret=None):
    key = (secret or server.forge.hooks.secret).encode()
    signature = "sha256=" + hmac.new(key, signed or body, hashlib.sha256).hexdigest()
    headers = {"X-GitHub-Event": event, "X-Hub-Signature-256": signature}
    return server.http.post(f"{server.url}/webhook", content=body, headers=headers).status_code


def undelivered(forge, pull):
    forge.hooks.url = None
    pull.comment(command())
    return json.dumps(forge.hooks.deliveries[-1].payload).encode()


def test_a_form_is_read_like_json(server, runner, forge, pull):
    forge.hooks.form = True
    pull.comment(command(snippet="```python\ndef bench_a():\n    return 'é+&%20' \n```"))
    assert "'é+&%20'" in runner.take().spec.snippet.code


def test_a_form_signed_as_gitea_does(server, forge, pull):
    payload = undelivered(forge, pull)
    assert deliver(server, urlencode({"payload": payload}).encode(), signed=payload) == 202
    server.settle()
    assert server.jobs == 1


def test_bad_deliveries_are_refused(server, forge, pull, monkeypatch):
    payload = undelivered(forge, pull)
    assert server.http.post(f"{server.url}/webhook", content=payload).status_code == 401
    assert deliver(server, payload, secret="wrong") == 401
    assert deliver(server, payload[:-5]) == 400
    assert deliver(server, b"[]") == 400
    assert deliver(server, b"{}", event="ping") == 202
    monkeypatch.setattr(webhook, "MAX_WEBHOOK_BYTES", 100)
    assert deliver(server, payload) == 413
    server.settle()
    assert server.jobs == 0


def test_the_answer_does_not_wait_for_the_forge(server, forge, pull):
    forge.faults.fail(times=1000)
    pull.comment(command())
    forge.hooks.flush()
    assert forge.hooks.deliveries[-1].status == 202
