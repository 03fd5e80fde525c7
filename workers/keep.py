"""-keep: the workspace stays on the runner for a day, and the binaries go into the artifacts."""

import re
import socket
from collections.abc import Sequence

from workers.build.binaries import linked_files
from workers.build.cache import copy_tree
from workers.build.project import Side
from workers.build.workspace import Workspace
from workers.languages.program import Program


def keep_workspace(workspace: Workspace, sides: Sequence[Side], programs: Sequence[Program]) -> None:
    workspace.keep = True
    for side in sides:
        name = folder_name(side.arm.name)
        # A copy, because the cache may drop its own before the day is over.
        copy_tree(side.tree, workspace.scratch / name)
        for path in linked_files(side.tree):
            workspace.publish(side.tree, path, f"binaries/{name}/{path}")
    for program in programs:
        for binary in program.binaries:
            workspace.publish(
                binary.parent, binary, f"binaries/{folder_name(program.side.arm.name)}/{binary.name}"
            )
    workspace.note("measure.kept", host=socket.gethostname(), folder=str(workspace.scratch))


def folder_name(name: str) -> str:
    """An arm's or a benchmark's name, made safe as one part of a path."""
    return re.sub(r"[^A-Za-z0-9=+.-]+", "_", name).strip("._")[:80] or "unnamed"
