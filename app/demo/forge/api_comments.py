"""REST routes about issues, comments and reactions."""

from datetime import datetime
from typing import Annotated, Literal

from fastapi import APIRouter, Body, Depends, Response
from starlette.exceptions import HTTPException

from app.demo.forge.payloads import REACTIONS, Json
from app.demo.forge.state import Call, RepoCall, found, paginate
from app.demo.forge.threads import MAX_BODY_CHARACTERS, Comment, Kind, Post

Collection = Literal["issues", "pulls"]
KINDS: dict[Collection, Kind] = {"issues": "issue_comment", "pulls": "pull_request_review_comment"}

routes = APIRouter(prefix="/repos/{owner}/{name}")


def _valid_body(body: Annotated[str, Body(embed=True)]) -> str:
    if len(body) > MAX_BODY_CHARACTERS:
        raise HTTPException(422, f"Body is too long (maximum is {MAX_BODY_CHARACTERS} characters)")
    if not body.strip():
        raise HTTPException(422, "Body cannot be blank")
    return body


Text = Annotated[str, Depends(_valid_body)]
Reaction = Annotated[str, Body(embed=True)]


@routes.get("/issues")
def list_issues(call: Call, since: datetime) -> Response:
    call.require("issues")
    threads = [thread for thread in call.repo.threads if thread.updated_at >= since.timestamp()]
    return paginate(call.request, sorted(threads, key=lambda each: -each.updated_at), call.payloads.issue)


@routes.get("/issues/{number:int}")
def get_issue(call: Call, number: int) -> Json:
    return call.payloads.issue(call.thread(number))


@routes.post("/issues/{number:int}/comments", status_code=201)
def create_comment(call: Call, number: int, body: Text) -> Json:
    thread = call.thread(number, "write")
    return call.payloads.comment(thread.comment(body, found(call.caller.login), through_api=True))


@routes.get("/{collection}/{number:int}/comments")
def list_thread_comments(call: Call, collection: Collection, number: int) -> Response:
    return _list(call, call.thread(number).comments, KINDS[collection])


@routes.get("/{collection}/comments")
def list_repo_comments(call: Call, collection: Collection) -> Response:
    call.require("issues" if collection == "issues" else "pull_requests")
    return _list(call, _all_comments(call), KINDS[collection])


@routes.get("/pulls/{number:int}/reviews")
def list_reviews(call: Call, number: int) -> Response:
    return _list(call, call.pull(number).comments, "pull_request_review")


@routes.get("/{collection}/comments/{comment_id}")
def get_comment(call: Call, collection: Collection, comment_id: int) -> Json:
    return call.payloads.comment(_find(call, KINDS[collection], comment_id))


@routes.patch("/{collection}/comments/{comment_id}")
def edit_comment(call: Call, collection: Collection, comment_id: int, body: Text) -> Json:
    comment = _find_to_change(call, KINDS[collection], comment_id)
    comment.edit(body, call.caller.login)
    return call.payloads.comment(comment)


@routes.delete("/{collection}/comments/{comment_id}", status_code=204)
def delete_comment(call: Call, collection: Collection, comment_id: int) -> None:
    _find_to_change(call, KINDS[collection], comment_id).delete(call.caller.login)


@routes.post("/{collection}/comments/{comment_id}/reactions")
def react_to_comment(
    call: Call, collection: Collection, comment_id: int, content: Reaction, response: Response
) -> Json:
    return _react(call, _find(call, KINDS[collection], comment_id, "write"), content, response)


@routes.post("/issues/{number:int}/reactions")
def react_to_description(call: Call, number: int, content: Reaction, response: Response) -> Json:
    return _react(call, call.thread(number, "write"), content, response)


def _all_comments(call: RepoCall) -> list[Comment]:
    return [comment for thread in call.repo.threads for comment in thread.comments]


def _find(call: RepoCall, kind: Kind, comment_id: int, level: str = "read") -> Comment:
    comment = found(next((c for c in _all_comments(call) if (c.kind, c.id) == (kind, comment_id)), None))
    call.require_thread(comment.thread, level)
    return comment


def _find_to_change(call: RepoCall, kind: Kind, comment_id: int) -> Comment:
    comment = _find(call, kind, comment_id, "write")
    if comment.author != call.caller.login and not call.may_write():
        raise HTTPException(403, "Must have write access to change someone else's comment.")
    return comment


def _list(call: RepoCall, comments: list[Comment], kind: Kind) -> Response:
    query = call.request.query_params
    since = datetime.fromisoformat(query["since"]).timestamp() if "since" in query else 0
    chosen = sorted(
        (comment for comment in comments if comment.kind == kind and comment.updated_at >= since),
        key=lambda comment: comment.updated_at if query.get("sort") == "updated" else comment.id,
        reverse=query.get("direction") == "desc",
    )
    return paginate(call.request, chosen, call.payloads.comment)


def _react(call: RepoCall, post: Post, content: str, response: Response) -> Json:
    if content not in REACTIONS:
        raise HTTPException(422, "Validation Failed")
    reaction = (found(call.caller.login), content)
    if reaction not in post.reactions:
        post.reactions.append(reaction)
        response.status_code = 201
    return {
        "id": post.reactions.index(reaction) + 1,
        "content": content,
        "user": call.payloads.user(reaction[0]),
    }
