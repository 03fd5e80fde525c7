"""Request bodies, read no further than their limit."""

from collections.abc import AsyncIterator

from fastapi import HTTPException, Request


async def limited_stream(request: Request, limit: int) -> AsyncIterator[bytes]:
    too_large = HTTPException(413, f"The body is larger than {limit:,} bytes.")
    if int(request.headers.get("content-length", 0)) > limit:
        raise too_large
    size = 0
    async for chunk in request.stream():
        size += len(chunk)
        if size > limit:
            raise too_large
        yield chunk


async def limited_body(request: Request, limit: int) -> bytes:
    return b"".join([chunk async for chunk in limited_stream(request, limit)])
