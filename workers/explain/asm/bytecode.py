"""The bytecode of a Python snippet and of the checkout's files, by each arm's own interpreter."""

import hashlib
import os
import re
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path

from pydantic import TypeAdapter

from workers.build.binaries import differing
from workers.build.parallel import in_parallel
from workers.build.project import Side
from workers.build.session import Command
from workers.build.untrusted_files import read_inside
from workers.build.workspace import Workspace
from workers.explain.asm.code import Code
from workers.explain.tools import output_lines
from workers.model.spec import SNIPPET_FILES, Snippet

SCRIPT = Path(__file__).with_name("list_bytecode.py")
MAX_FILES = 300
_NOT_MEASURED = re.compile(r"(^|/)(\.|tests?/|test_|conftest\.py|build/)")


def bytecode(workspace: Workspace, sides: Sequence[Side], snippet: Snippet | None) -> list[list[Code]]:
    """The functions of each arm."""
    digests = [_sources(side.tree) for side in sides]
    # The files that differ come first, since under one interpreter only they can change.
    paths = list(dict.fromkeys([*differing(digests), *sorted(digests[-1])]))
    one_interpreter = len({side.recipe.python for side in sides}) == 1
    paths = (one_interpreter and differing(digests)) or paths
    if len(paths) > MAX_FILES:
        workspace.note("explain.too_many_files", limit=MAX_FILES, count=len(paths))
    inputs = workspace.folder("bytecode")
    own = []
    if snippet:
        own = [SNIPPET_FILES["python"], str(inputs / SNIPPET_FILES["python"])]
        Path(own[1]).write_text(snippet.code, encoding="utf-8")
    reader = TypeAdapter(Code)

    def functions(arm: int) -> list[Code]:
        side, present = sides[arm], digests[arm]
        files = [word for path in paths[:MAX_FILES] if path in present for word in (path, f"./{path}")]
        # A fixed seed keeps the order of a constant set. The checkout must not shadow the standard library.
        command = Command(["python", "-S", SCRIPT, *own, *files], {"PYTHONHASHSEED": "0", "PYTHONPATH": ""})
        with closing(side.session(workspace, read=[SCRIPT, inputs])) as session:
            return list(map(reader.validate_json, output_lines(session, command, "Listing bytecode")))

    return in_parallel(functions, range(len(sides)))


def _sources(tree: Path) -> dict[str, str]:
    found = (
        Path(parent, name) for parent, _, names in os.walk(tree) for name in names if name.endswith(".py")
    )
    paths = (str(path.relative_to(tree)) for path in found)
    contents = ((path, read_inside(tree, path)) for path in paths if not _NOT_MEASURED.search(path))
    return {path: hashlib.sha256(content).hexdigest() for path, content in contents if content}
