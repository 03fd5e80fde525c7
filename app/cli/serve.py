"""`benchbot serve`."""

import gc
import logging
import socket
import sys
from typing import Annotated

import typer

from app.cli.refusal import refuse
from app.cli.server_settings import load_settings, refusing_database_errors

_LOOPBACK_OF = {"0.0.0.0": "127.0.0.1", "::": "::1"}


def serve(
    host: Annotated[str, typer.Option(help="The address to listen on.")] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 takes any free port.")] = 8000,
    with_runner: Annotated[
        bool, typer.Option("--with-runner", help="Also run jobs on this machine.")
    ] = False,
    poll: Annotated[
        bool,
        typer.Option("--poll", help="Ask the forge for new comments. Needs no webhook or public address."),
    ] = False,
    label: Annotated[list[str] | None, typer.Option(help="A label for that runner. Repeatable.")] = None,
    no_sandbox: Annotated[
        bool, typer.Option("--no-sandbox", help="Let that runner work unsandboxed. For trusted code only.")
    ] = False,
) -> None:
    """Take webhooks, hand out jobs and post the replies."""
    settings = load_settings()
    settings = settings.model_copy(update={"poll": poll or settings.poll})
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
    from app.logs import configure_logging

    configure_logging(settings)
    log = logging.getLogger("app")
    local = _LOOPBACK_OF.get(host, host)
    url = f"http://{f'[{local}]' if ':' in local else local}:{listener.getsockname()[1]}"
    with refusing_database_errors():
        bot = Bot.open(settings, url)
    arguments = [*(f"--label={each}" for each in label or ()), *["--no-sandbox"] * no_sandbox]
    server = Host(bot, LocalRunner(bot, url, arguments) if with_runner else None)
    log.info("Listening on %s", url)
    if not settings.public_url:
        log.warning("BENCHBOT_PUBLIC_URL is not set, so links in replies point to that address.")
    # What was loaded stays for good, and a collection that walked it all would hold up a webhook.
    gc.freeze()
    # Likewise a busy background thread, for 5 ms at each of a request's reads and writes.
    sys.setswitchinterval(0.0005)
    server.run([listener])
    if server.runner_failed:
        refuse("The runner stopped, so the server did too. The lines above say why.")
