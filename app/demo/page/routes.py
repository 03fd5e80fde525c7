"""The page's routes. A comment runs code, so a request must have the token and come from the page itself."""

import secrets
from collections.abc import Awaitable, Callable
from importlib import resources
from typing import Annotated

from fastapi import Body, FastAPI, HTTPException, Request, Response
from fastapi.responses import HTMLResponse, PlainTextResponse
from jinja2 import Environment, PackageLoader, StrictUndefined

from app.demo.example import COMMENT
from app.demo.forge import Comment, Pull
from app.demo.forge.threads import MAINTAINER, MAX_BODY_CHARACTERS
from app.demo.page.markup import render

MAX_REQUEST_BYTES = 1 << 20
ASSETS = {"thread.css": "text/css", "thread.js": "text/javascript"}
HEADERS = {
    # Inline styles carry the alignment of table columns. No comment can set one.
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; connect-src 'self'; style-src 'self' 'unsafe-inline'; "
        "img-src data:; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
    ),
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}

Text = Annotated[str, Body(embed=True, min_length=1, max_length=MAX_BODY_CHARACTERS)]


def thread_page(pull: Pull, host: str, token: str) -> FastAPI:
    """Served at http://HOST/TOKEN/."""
    page = FastAPI(openapi_url=None)
    jinja = Environment(loader=PackageLoader(__package__, "."), autoescape=True, undefined=StrictUndefined)
    jinja.filters["markdown"] = render
    diff = pull.repo.bare.git("diff", pull.base_sha, pull.head_sha)

    @page.middleware("http")
    async def guard(request: Request, serve: Callable[[Request], Awaitable[Response]]) -> Response:
        response = _refusal(request, host, token) or await serve(request)
        response.headers.update(HEADERS)
        return response

    def own_comment(comment_id: int) -> Comment:
        for comment in pull.comments:
            if comment.id == comment_id and not comment.through_api:
                return comment
        raise HTTPException(404, "There is no such comment of yours.")

    @page.get(f"/{token}/")
    def show() -> HTMLResponse:
        template = jinja.get_template("thread.html.j2")
        return HTMLResponse(template.render(pull=pull, diff=diff, example=COMMENT, limit=MAX_BODY_CHARACTERS))

    @page.get(f"/{token}/{{name}}")
    def asset(name: str) -> Response:
        if name not in ASSETS:
            raise HTTPException(404)
        return Response(resources.files(__package__).joinpath(name).read_bytes(), media_type=ASSETS[name])

    @page.post(f"/{token}/comments", status_code=204)
    def post(body: Text) -> None:
        pull.comment(body, MAINTAINER)

    @page.put(f"/{token}/comments/{{comment_id}}", status_code=204)
    def edit(comment_id: int, body: Text) -> None:
        own_comment(comment_id).edit(body)

    @page.delete(f"/{token}/comments/{{comment_id}}", status_code=204)
    def delete(comment_id: int) -> None:
        own_comment(comment_id).delete()

    return page


def _refusal(request: Request, host: str, token: str) -> Response | None:
    headers, given = request.headers, request.scope["path"].removeprefix("/").partition("/")[0]
    if headers.get("host") != host or not secrets.compare_digest(given.encode(), token.encode()):
        return PlainTextResponse("Open the exact address that `benchbot demo` printed.", 403)
    if request.method != "GET" and headers.get("origin") != f"http://{host}":
        return PlainTextResponse("Only the demo's own page can change the thread.", 403)
    if "transfer-encoding" in headers or int(headers.get("content-length", 0)) > MAX_REQUEST_BYTES:
        return PlainTextResponse(
            f"A request must state a length of at most {MAX_REQUEST_BYTES:,} bytes.", 413
        )
    return None
