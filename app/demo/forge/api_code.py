"""REST routes about a repository, its commits and its pull requests."""

import base64
from functools import partial
from typing import Annotated

from fastapi import APIRouter, Body, Response
from starlette.exceptions import HTTPException

from app.demo.forge.payloads import Json
from app.demo.forge.state import Call, found, paginate

MAX_LISTED_COMMITS = 250
MAX_INLINE_BYTES = 1 << 20

routes = APIRouter(prefix="/repos/{owner}/{name}")


@routes.get("")
def get_repo(call: Call) -> Json:
    return call.payloads.repo(call.repo)


@routes.get("/collaborators/{login}/permission")
def get_permission(call: Call, login: str) -> Json:
    if not call.may_write():
        raise HTTPException(403, "Must have push access to view collaborator permission.")
    role = call.repo.role_of(login)
    permission = {"maintain": "write", "triage": "read"}.get(role, role)
    return {"permission": permission, "role_name": role, "user": call.payloads.user(login)}


@routes.get("/branches/{branch:path}")
def get_branch(call: Call, branch: str) -> Json:
    call.require("contents")
    sha = found(call.repo.bare.resolve(f"refs/heads/{branch}"))
    return {"name": branch, "commit": call.payloads.commit(call.repo, sha), "protected": False}


@routes.get("/commits/{ref:path}")
def get_commit(call: Call, ref: str) -> Json:
    call.require("contents")
    sha = call.repo.bare.resolve(ref)
    if sha is None:
        raise HTTPException(422, f"No commit found for SHA: {ref}")
    return call.payloads.commit(call.repo, sha)


@routes.get("/compare/{span:path}")
def compare(call: Call, span: str) -> Json:
    call.require("contents")
    bare, describe = call.repo.bare, partial(call.payloads.commit, call.repo)
    base, head = (found(bare.resolve(ref)) for ref in span.partition("...")[::2])
    ahead, behind = bare.between(base, head), bare.between(head, base)
    statuses = {(0, 0): "identical", (1, 0): "ahead", (0, 1): "behind", (1, 1): "diverged"}
    return {
        "url": str(call.request.url.replace(query="")),
        "status": statuses[bool(ahead), bool(behind)],
        "ahead_by": len(ahead),
        "behind_by": len(behind),
        "total_commits": len(ahead),
        "base_commit": describe(base),
        "merge_base_commit": describe(bare.git("merge-base", base, head)),
        "commits": [describe(sha) for sha in ahead[:MAX_LISTED_COMMITS]],
    }


@routes.get("/contents/{path:path}")
def get_file(call: Call, path: str, ref: str = "HEAD") -> Json:
    call.require("contents")
    content = found(call.repo.bare.read(found(call.repo.bare.resolve(ref)), path))
    inline = len(content) <= MAX_INLINE_BYTES
    return {
        "type": "file",
        "name": path.rpartition("/")[2],
        "path": path,
        "url": str(call.request.url),
        "size": len(content),
        "encoding": "base64" if inline else "none",
        "content": base64.encodebytes(content).decode() if inline else "",
    }


@routes.get("/pulls/{number:int}")
def get_pull(call: Call, number: int) -> Json:
    return call.payloads.pull(call.pull(number))


@routes.get("/pulls/{number:int}/commits")
def list_pull_commits(call: Call, number: int) -> Response:
    commits = call.pull(number).commits[:MAX_LISTED_COMMITS]
    return paginate(call.request, commits, partial(call.payloads.commit, call.repo))


@routes.post("/check-runs", status_code=201)
def create_check_run(call: Call, check: Annotated[Json, Body()]) -> Json:
    if call.caller.permissions is None:
        raise HTTPException(403, "You must authenticate via a GitHub App.")
    call.require("checks", "write")
    call.repo.check_runs.append(check | {"id": call.repo.ids.take("check")})
    return call.repo.check_runs[-1]


@routes.patch("/check-runs/{check_id}")
def update_check_run(call: Call, check_id: int, changes: Annotated[Json, Body()]) -> Json:
    call.require("checks", "write")
    check = found(next((check for check in call.repo.check_runs if check["id"] == check_id), None))
    check.update(changes)
    return check


@routes.post("/statuses/{sha}", status_code=201)
def create_status(call: Call, sha: str, status: Annotated[Json, Body()]) -> Json:
    call.require("statuses", "write")
    if status["state"] not in ("error", "failure", "pending", "success") or len(status["description"]) > 140:
        raise HTTPException(422, "Validation Failed")
    call.repo.statuses.append(status | {"sha": sha})
    return status
