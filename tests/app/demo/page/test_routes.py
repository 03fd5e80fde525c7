import httpx
import pytest

from app.demo.example import open_example
from app.demo.forge import Forge
from app.demo.loopback import LoopbackServer
from app.demo.page.routes import thread_page


@pytest.fixture(scope="module")
def pull(tmp_path_factory):
    with Forge(tmp_path_factory.mktemp("forge")) as forge:
        yield open_example(forge)


@pytest.fixture(scope="module")
def page(pull):
    listener = LoopbackServer()
    listener.start(thread_page(pull, listener.host, "token"))
    with httpx.Client(base_url=listener.url, headers={"Origin": listener.url}, trust_env=False) as client:
        yield client
    listener.stop()


@pytest.mark.parametrize(
    ("path", "headers"),
    [
        ("/comments", {}),
        ("/tokén/comments", {}),
        ("/token/comments", {"Origin": "http://elsewhere.invalid"}),
        ("/token/comments", {"Origin": "null"}),
        ("/token/comments", {"Host": "elsewhere.invalid"}),
    ],
)
def test_only_the_page_itself_can_comment(page, pull, path, headers):
    assert page.post(path, json={"body": "refused"}, headers=headers).status_code == 403
    assert "refused" not in [comment.body for comment in pull.comments]


def test_reading_needs_the_token_too(page):
    assert page.get("/").status_code == 403
    assert "Make unique() linear" in page.get("/token/").text
    assert page.get("/token/routes.py").status_code == 404


def test_ones_own_comments_can_change_but_not_the_bots(page, pull):
    page.post("/token/comments", json={"body": "first"})
    own, reply = pull.comments[-1], pull.comment("A reply", through_api=True)
    page.put(f"/token/comments/{own.id}", json={"body": "second"})
    page.delete(f"/token/comments/{own.id}")
    assert (own.history, own.deleted) == (["first", "second"], True)
    assert page.delete(f"/token/comments/{reply.id}").status_code == 404
    assert page.post("/token/comments", json={"body": "x" * 65_537}).status_code == 422
