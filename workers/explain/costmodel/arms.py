"""Which opt and llc each arm runs, and when two arms or two jobs have the same."""

import json
from contextlib import suppress
from pathlib import Path

from workers.build.project import Side
from workers.build.sandbox import Access
from workers.explain.context import Context
from workers.explain.costmodel.tools import TOOLS, Tools


def own_bin(context: Context, side: Side) -> Path | None:
    """None where the arm uses the runner's tools."""
    folder = context.config.costmodel.bin
    return side.tree / folder if folder and side.recipe.sha else None


def identity_of(context: Context, side: Side) -> str:
    """Equal only for tools that give equal readings, and that may trust each other's.

    Equal files are not enough for a build's tools, which may load anything else in its tree.
    """
    own = own_bin(context, side)
    build = [side.recipe.key, side.recipe.sha, side.env] if own else None
    files = [own / tool if own else Path(context.workspace.toolchains.which(tool) or tool) for tool in TOOLS]
    return json.dumps([build, list(map(_stamp, files)), side.arm.env], default=str)


def start_tools(context: Context, side: Side) -> Tools:
    workspace, own = context.workspace, own_bin(context, side)
    folder = workspace.folder("costmodel")
    if own:
        session = side.session(workspace, write=[folder])
        session.env = {**session.env, **side.arm.env}
    else:
        # They see nothing of the checkout, so every scope may share what they read.
        session = workspace.session(side.arm.name, Access(write=(folder,)), None, side.arm.env)
    return Tools(session, folder, own)


def _stamp(file: Path) -> object:
    with suppress(OSError):
        status = file.stat()
        return [file, status.st_size, status.st_mtime_ns]
    return file
