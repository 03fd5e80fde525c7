"""The routes of the runner API. A body is read only once its sender is known."""

from typing import Annotated, TypeVar

import anyio
from fastapi import APIRouter, Depends, Header, HTTPException, Request
from fastapi import Path as PathPart
from pydantic import BaseModel, ValidationError
from starlette.concurrency import run_in_threadpool

from app.bot.broker import Broker
from app.bot.context import Bot
from app.bot.runners import Lease, grant_claim, greet
from app.store.tokens import runner_name
from app.web.bodies import limited_body, limited_stream
from workers.model import protocol
from workers.model.protocol import Claim, Claimant, Finish, Heartbeat, Hello, Orders, Welcome

MAX_MESSAGE_BYTES = 2 << 20

Message = TypeVar("Message", bound=BaseModel)
JobId = Annotated[int, PathPart(ge=0, lt=2**31)]


def runner_routes(bot: Bot, broker: Broker) -> APIRouter:
    routes = APIRouter()

    def authenticate(authorization: Annotated[str, Header()] = "") -> str:
        with bot.database.read() as session:
            name = runner_name(session, authorization.removeprefix("Bearer "))
        if name is None:
            raise HTTPException(
                401, "The runner's token is unknown. Make one with `benchbot token create NAME`."
            )
        return name

    def held(
        job_id: JobId,
        runner: Annotated[str, Depends(authenticate)],
        secret: Annotated[str, Header(alias=protocol.LEASE_HEADER)],
    ) -> Lease:
        return Lease(bot, job_id, runner, secret)

    @routes.post(protocol.HELLO_PATH)
    async def hello(request: Request, runner: Annotated[str, Depends(authenticate)]) -> Welcome:
        return await run_in_threadpool(greet, bot, broker, runner, await _read(request, Hello))

    @routes.post(protocol.CLAIM_PATH)
    async def claim(request: Request, job_id: JobId, runner: Annotated[str, Depends(authenticate)]) -> Claim:
        return await run_in_threadpool(grant_claim, bot, job_id, runner, await _read(request, Claimant))

    @routes.post(protocol.HEARTBEAT_PATH)
    async def heartbeat(request: Request, lease: Annotated[Lease, Depends(held)]) -> Orders:
        return await run_in_threadpool(lease.beat, await _read(request, Heartbeat))

    @routes.put(protocol.ARTIFACT_PATH, status_code=204)
    async def upload(request: Request, lease: Annotated[Lease, Depends(held)]) -> None:
        await run_in_threadpool(lease.check)
        with bot.artifacts.incoming() as path:
            async with await anyio.open_file(path, "wb") as file:
                async for chunk in limited_stream(request, bot.settings.max_artifact_bytes):
                    await file.write(chunk)
            await run_in_threadpool(lease.keep_upload, path)

    @routes.post(protocol.FINISH_PATH, status_code=204)
    async def finish(request: Request, lease: Annotated[Lease, Depends(held)]) -> None:
        await run_in_threadpool(lease.finish, await _read(request, Finish))

    return routes


async def _read(request: Request, kind: type[Message]) -> Message:
    try:
        return kind.model_validate_json(await limited_body(request, MAX_MESSAGE_BYTES))
    except ValidationError as error:
        problem = error.errors()[0]
        raise HTTPException(
            422, f"Not a valid {kind.__name__}: {problem['loc']} {problem['msg']}."
        ) from error
