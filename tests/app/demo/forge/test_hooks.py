import hashlib
import hmac
import json
import os
from pathlib import Path
from urllib.parse import parse_qs

import jsonschema
import pytest
from starlette.requests import Request
from starlette.responses import Response

from app.demo.loopback import LoopbackServer


@pytest.fixture
def received(forge):
    requests = []

    async def record(scope, receive, send):
        request = Request(scope, receive)
        requests.append((request.headers, await request.body()))
        await Response(status_code=202)(scope, receive, send)

    server = LoopbackServer()
    server.start(record)
    forge.hooks.url = server.url
    yield requests
    server.stop()


@pytest.mark.parametrize("form", [False, True])
def test_deliveries_are_signed_and_a_redelivery_keeps_its_guid(forge, repo, received, form):
    forge.hooks.form = form
    repo.open_issue("größe & 100%")
    again = forge.hooks.redeliver(forge.hooks.deliveries[0])
    forge.hooks.flush()
    (headers, body), (second_headers, _) = received
    digest = hmac.new(forge.hooks.secret.encode(), body, hashlib.sha256).hexdigest()
    assert headers["x-hub-signature-256"] == f"sha256={digest}"
    assert second_headers["x-github-delivery"] == headers["x-github-delivery"]
    assert (
        json.loads(parse_qs(body.decode())["payload"][0] if form else body)["issue"]["body"] == "größe & 100%"
    )
    assert again.status == 202


def test_an_edit_names_the_editor_and_not_the_head(forge, repo):
    pull = repo.open_pull({"lib.py": ""})
    pull.comment("before", by="contributor").edit("after", by="maintainer")
    payload = forge.hooks.deliveries[-1].payload
    assert (payload["sender"]["login"], payload["comment"]["user"]["login"]) == ("maintainer", "contributor")
    assert payload["changes"] == {"body": {"from": "before"}}
    assert pull.head_sha not in json.dumps(payload)


def test_every_event_fits_githubs_published_schema(forge, repo):
    schema_file = os.environ.get("BENCHBOT_TEST_WEBHOOK_SCHEMA")
    if not schema_file:
        pytest.skip("BENCHBOT_TEST_WEBHOOK_SCHEMA does not name schema.json of @octokit/webhooks-schemas")
    definitions = json.loads(Path(schema_file).read_text())["definitions"]

    issue, pull = repo.open_issue(), repo.open_pull({"lib.py": ""}, by="contributor", fork=True)
    comments = [issue.comment("a"), pull.comment("b"), pull.review_comment("c")]
    for post in (issue, pull, pull.review(""), *comments):
        post.edit("edited", by="owner")
    for comment in comments:
        comment.delete()
    pull.push({"lib.py": "more"})
    pull.delete_fork()
    pull.merge("squash")

    seen = set()
    for delivery in forge.hooks.deliveries:
        name = f"{delivery.event}${delivery.payload['action']}"
        schema = {"$ref": f"#/definitions/{name}", "definitions": definitions}
        jsonschema.Draft7Validator(schema).validate(delivery.payload)
        seen.add(name)
    assert len(seen) == 14
