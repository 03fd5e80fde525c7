"""`benchbot doctor`."""

from typing import Annotated

import typer


def doctor(
    server: Annotated[bool, typer.Option("--server", help="Check what a server needs.")] = False,
    runner: Annotated[bool, typer.Option("--runner", help="Check what a runner needs.")] = False,
) -> None:
    """Check this machine and its settings.

    Each finding says how to fix what is wrong.
    """
    from app.operating.doctor import examine

    failed = False
    for finding in examine(server, runner):
        typer.echo(finding)
        failed |= finding.level == "FAIL"
    raise typer.Exit(int(failed))
