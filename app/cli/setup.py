"""`benchbot setup`."""

import os
import re
from pathlib import Path
from typing import Annotated

import typer

from app.cli.refusal import refuse
from app.cli.server_settings import load_settings

# GitHub allows an hour for the whole exchange.
WAIT_SECONDS = 3600
MAX_APP_NAME = 34


def setup(
    repo: Annotated[list[str], typer.Option(metavar="OWNER/NAME", help="A repository to serve. Repeatable.")],
    public_url: Annotated[str, typer.Option(metavar="URL", help="Where GitHub will reach the server.")],
    organization: Annotated[
        bool, typer.Option("--organization", help="The repositories' owner is an organisation.")
    ] = False,
    port: Annotated[int, typer.Option(min=0, max=65535, help="For the local page. 0 takes any.")] = 0,
) -> None:
    """Register a GitHub App for the bot.

    Its settings are written to .env, and its key to app.pem.
    """
    import socket
    import threading

    import uvicorn

    from app.operating.registration import ENV_FILE, KEY_FILE, Plan, Registration

    settings, folder = load_settings(), Path.cwd()
    if wrong := [name for name in repo if not re.fullmatch(r"[\w.-]+/[\w.-]+", name)]:
        refuse(f"--repo takes owner/name, not {wrong[0]}.")
    owner, *others = {name.partition("/")[0].lower() for name in repo}
    if others:
        refuse("A private App serves the repositories of one owner, but these have several.")
    if not re.fullmatch(r"https?://[^\s/?#]+[^\s?#]*", public_url):
        refuse("--public-url must be an address such as https://bench.example.org.")
    if settings.app_id or settings.github_token or os.path.lexists(KEY_FILE):
        refuse(f"There are credentials here already. Use another folder, or remove them and {KEY_FILE}.")
    if not os.access(folder, os.W_OK):
        refuse(f"{folder} is not writable, so the App's key would be lost.")
    try:
        listener = socket.create_server(("127.0.0.1", port))
    except OSError as error:
        refuse(f"Cannot listen on port {port}: {error.strerror}.")

    plan = Plan(
        name=f"{settings.name}-{owner}"[:MAX_APP_NAME],
        repos=tuple(repo),
        organization=owner if organization else None,
        public_url=public_url.rstrip("/"),
        api_url=settings.github_api_url,
        folder=folder,
    )
    port = listener.getsockname()[1]
    flow = Registration(plan, f"http://127.0.0.1:{port}")
    server = uvicorn.Server(uvicorn.Config(flow.application(), log_config=None, timeout_graceful_shutdown=5))
    serving = threading.Thread(target=server.run, args=([listener],), daemon=True)
    serving.start()
    typer.echo(f"Open {flow.start_url}")
    typer.echo(f"If your browser is on another machine, first run there: ssh -L {port}:127.0.0.1:{port} HOST")
    ended = flow.ended.wait(WAIT_SECONDS)
    server.should_exit = True
    serving.join()
    if not ended or flow.problem:
        refuse(flow.problem or "GitHub did not answer within an hour. Run benchbot setup again.")
    typer.echo(f"Wrote {ENV_FILE} and {KEY_FILE}. Install the App at {flow.install_url}")
    typer.echo("Then run benchbot doctor.")
