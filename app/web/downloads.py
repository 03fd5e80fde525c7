"""A job's zip and the files in it. Whoever has the link may read them."""

from collections.abc import Iterator
from pathlib import PurePosixPath
from typing import IO

from fastapi import APIRouter, Response
from fastapi.responses import FileResponse, StreamingResponse
from sqlalchemy import select

from app.bot.context import Bot
from app.store.artifacts import LINK, Artifacts, zip_name
from app.store.tables import Job
from app.web.dashboard import gone
from workers.model.results import LOG_FILE

# The files come from PR code. The sandbox gives a page an origin of its own, so that
# reports and flame graphs keep their scripts but can do nothing in the server's name.
HEADERS = {
    "Content-Security-Policy": (
        "sandbox allow-scripts; default-src 'none'; script-src 'unsafe-inline'; "
        "style-src 'unsafe-inline'; img-src data:"
    ),
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "no-referrer",
    "X-Robots-Tag": "noindex",
    "Cache-Control": "private, no-cache",
}
_TEXT = "text/plain; charset=utf-8"
_MEDIA_TYPES = {
    ".html": "text/html; charset=utf-8",
    ".svg": "image/svg+xml",
    ".png": "image/png",
    ".json": "application/json",
    **dict.fromkeys([".log", ".txt", ".md", ".csv", ".diff", ".asm", ".s", ".ll", ".folded"], _TEXT),
    **dict.fromkeys([".sh", ".toml", ".py", ".c", ".cpp", ".rs", ".cs"], _TEXT),
}


def download_routes(bot: Bot) -> APIRouter:
    routes = APIRouter(prefix="/artifacts")
    artifacts = bot.artifacts

    def missing(link: str) -> Response:
        with bot.database.read() as session:
            return gone(bot, expired=bool(session.scalar(select(Job.purged).where(Job.link == link))))

    @routes.get("/{link}.zip")
    def whole_zip(link: str) -> Response:
        if not (LINK.fullmatch(link) and artifacts.zip_path(link).exists()):
            return missing(link)
        return FileResponse(artifacts.zip_path(link), headers=HEADERS, filename=zip_name(link))

    @routes.get("/{link}/{name:path}")
    def one_file(link: str, name: str) -> Response:
        file = _open(artifacts, link, name) if LINK.fullmatch(link) else None
        if file is None:
            return missing(link)
        media_type = _MEDIA_TYPES.get(PurePosixPath(name).suffix, "application/octet-stream")
        return StreamingResponse(_chunks(file), headers=HEADERS, media_type=media_type)

    return routes


def _open(artifacts: Artifacts, link: str, name: str) -> IO[bytes] | None:
    file = artifacts.open_file(link, name)
    live_log = artifacts.live_log_path(link)
    if file is None and name == LOG_FILE and live_log.exists():
        return live_log.open("rb")
    return file


def _chunks(file: IO[bytes]) -> Iterator[bytes]:
    with file:
        while chunk := file.read(1 << 18):
            yield chunk
