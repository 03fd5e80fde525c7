import json

from app.github.events import is_signed, parse_event

GITEA = {"repository": {"full_name": "Owner/Demo"}, "sender": {"login": "writer"}}


def parse(name, **payload):
    return parse_event(name, json.dumps(GITEA | payload).encode())


def test_githubs_published_signature():
    signature = "sha256=757107ea0eb2509fc211221cce984b8a37570b6d7586c22c46f4379c8b043e17"
    assert is_signed("It's a Secret to Everybody", b"Hello, World!", signature)
    assert not is_signed("It's a Secret to Everybody", b"Hello, World?", signature)


def test_giteas_issue_is_no_pull_request_although_it_has_the_key():
    issue = {"number": 3, "pull_request": None}
    event = parse("issue_comment", action="created", issue=issue, comment={"id": 1, "user": None})
    assert (event.thread.repo, event.thread.is_pull, event.author) == ("owner/demo", False, None)


def test_giteas_review_has_its_text_elsewhere_and_no_id():
    first, second = (
        parse("pull_request_comment", action="reviewed", pull_request={"number": 1}, review={"content": text})
        for text in ("one", "two")
    )
    assert (first.kind, first.action, first.body) == ("review", "created", "one")
    assert first.source != second.source


def test_an_edit_of_the_title_alone_is_no_event():
    issue = {"id": 5, "number": 3, "body": "@benchbot"}
    assert parse("issues", action="edited", issue=issue, changes={"title": {"from": "Old"}}) is None
    assert parse("issues", action="edited", issue=issue, changes={"body": {"from": None}}).previous_body == ""
