"""The one GraphQL question that the stand-in answers: who last edited a text."""

from typing import Annotated

from fastapi import APIRouter, Body, Request

from app.demo.forge.payloads import Json, timestamp
from app.demo.forge.state import Shared

routes = APIRouter()


@routes.post("/api/graphql")
def last_edit(request: Request, state: Shared, variables: Annotated[Json, Body(embed=True)]) -> Json:
    caller = state.credentials.identify(request.headers.get("authorization"))
    for repo in state.repos:
        for post in (post for thread in repo.threads for post in (thread, *thread.comments)):
            if post.node_id == variables["id"]:
                caller.require(repo, "issues")
                login, at = post.last_edit or (None, None)
                editor = {"login": login} if login else None
                return {
                    "data": {"node": {"body": post.body, "lastEditedAt": timestamp(at), "editor": editor}}
                }
    return {"data": {"node": None}, "errors": [{"type": "NOT_FOUND", "message": "Could not resolve a node."}]}
