"""`benchbot serve`."""

import logging
import socket
from typing import Annotated

import typer

from app.cli.server_settings import load_settings, refuse

_LOOPBACK_OF = {"0.0.0.0": "127.0.0.1", "::": "::1"}


def serve(
    host: Annotated[str, typer.Option(help="The address to listen on.")] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 takes any free port.")] = 8000,
    with_runner: Annotated[
        bool, typer.Option("--with-runner", help="Also run jobs on this machine.")
    ] = False,
    label: Annotated[list[str] | None, typer.Option(help="A label for that runner. Repeatable.")] = None,
    no_sandbox: Annotated[
        bool, typer.Option("--no-sandbox", help="Let that runner work unsandboxed. For trusted code only.")
    ] = False,
) -> None:
    """Take webhooks, hand out jobs and post the replies."""
    settings = load_settings()
    if problems := settings.problems():
        refuse(*problems)
    if (label or no_sandbox) and not with_runner:
        refuse("--label and --no-sandbox go with --with-runner.")
    try:
        listener = socket.create_server(
            (host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET
        )
    except OSError as error:
        refuse(f"Cannot listen on {host}, port {port}: {error.strerror}.")
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)

    from app.bot.context import Bot
    from app.hosting import Host, LocalRunner

    logging.basicConfig(format="%(asctime)s %(levelname)s %(message)s")
    log = logging.getLogger("app")
    log.setLevel(logging.INFO)
    local = _LOOPBACK_OF.get(host, host)
    url = f"http://{f'[{local}]' if ':' in local else local}:{listener.getsockname()[1]}"
    log.info("Listening on %s", url)
    if not settings.public_url:
        log.warning("BENCHBOT_PUBLIC_URL is not set, so links in replies point to that address.")
    bot = Bot.open(settings.model_copy(update={"public_url": settings.public_url or url}))
    arguments = [*(f"--label={each}" for each in label or ()), *["--no-sandbox"] * no_sandbox]
    server = Host(bot, LocalRunner(bot, url, arguments) if with_runner else None)
    server.run([listener])
    if server.runner_failed:
        refuse("The runner stopped, so the server did too. The lines above say why.")
