"""The one GraphQL question that the stand-in answers: who edited a text."""

from typing import Annotated

from fastapi import APIRouter, Body, Request

from app.demo.forge.payloads import Json, timestamp
from app.demo.forge.state import Shared

routes = APIRouter()


@routes.post("/api/graphql")
def history(request: Request, state: Shared, variables: Annotated[Json, Body(embed=True)]) -> Json:
    caller = state.credentials.identify(request.headers.get("authorization"))
    for repo in state.repos:
        for post in (post for thread in repo.threads for post in (thread, *thread.comments)):
            if post.node_id == variables["id"]:
                caller.require(repo, "issues")
                edits = [{"editedAt": timestamp(at), "editor": {"login": login}} for login, at in post.edits]
                last = edits[0] if edits else {}
                node = {
                    "body": post.body,
                    "lastEditedAt": last.get("editedAt"),
                    "editor": last.get("editor"),
                    "userContentEdits": {"nodes": edits[: variables["most"]]},
                }
                return {"data": {"node": node}}
    return {"data": {"node": None}, "errors": [{"type": "NOT_FOUND", "message": "Could not resolve a node."}]}
