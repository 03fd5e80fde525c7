"""Fetching over git's smart HTTP protocol. Nothing can be pushed this way."""

import gzip
from typing import Annotated, Literal

from fastapi import APIRouter, Depends, Request, Response
from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException

from app.demo.forge.git import BareRepo
from app.demo.forge.state import Shared

routes = APIRouter(prefix="/{owner}/{name}")


def _readable(request: Request, state: Shared, owner: str, name: str) -> BareRepo:
    repo = state.repo(f"{owner}/{name.removesuffix('.git')}")
    caller = state.credentials.identify(request.headers.get("authorization"))
    if repo.private and caller.login is None:
        raise HTTPException(401, "Requires authentication", {"WWW-Authenticate": 'Basic realm="forge"'})
    caller.require(repo, "contents")
    return repo.bare


Readable = Annotated[BareRepo, Depends(_readable)]


@routes.get("/info/refs")
def advertise(request: Request, bare: Readable, service: Literal["git-upload-pack"]) -> Response:
    refs = _upload_pack(request, bare, b"", "--advertise-refs")
    return Response(
        b"001e# service=git-upload-pack\n0000" + refs, media_type=f"application/x-{service}-advertisement"
    )


@routes.post("/git-upload-pack")
async def upload(request: Request, bare: Readable) -> Response:
    body = await request.body()
    if request.headers.get("content-encoding") == "gzip":
        body = gzip.decompress(body)
    pack = await run_in_threadpool(_upload_pack, request, bare, body)
    return Response(pack, media_type="application/x-git-upload-pack-result")


def _upload_pack(request: Request, bare: BareRepo, body: bytes, *options: str) -> bytes:
    protocol = request.headers.get("git-protocol", "")
    return bare.run("upload-pack", "--stateless-rpc", *options, ".", stdin=body, GIT_PROTOCOL=protocol)
