"""`benchbot demo`."""

import shutil
import signal
import tempfile
from pathlib import Path
from typing import Annotated

import typer

from app.cli.refusal import refuse


def demo(once: Annotated[bool, typer.Option("--once", help="Print the reply and exit.")] = False) -> None:
    """Try the whole bot on an example pull request.

    It needs no account and no network.
    """
    from app.demo.fleet import FleetError
    from app.demo.show import run_demo

    if not shutil.which("git"):
        refuse("The demo needs git.")
    for ending in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(ending, signal.default_int_handler)
    try:
        with tempfile.TemporaryDirectory(prefix="benchbot-demo-") as folder:
            measured = run_demo(Path(folder), once, typer.echo)
    except (FleetError, TimeoutError) as error:
        refuse(str(error))
    except KeyboardInterrupt:
        raise typer.Exit(130 if once else 0) from None
    if not measured:
        refuse("The example was not measured. The reply says why.")
