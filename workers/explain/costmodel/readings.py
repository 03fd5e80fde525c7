"""Keeps readings between jobs. Unlike timings, they follow from the tools and the cells alone."""

import hashlib
from collections.abc import Sequence
from pathlib import Path

from pydantic import TypeAdapter

from workers.build.workspace import Workspace
from workers.explain.costmodel.batches import read_cells
from workers.explain.costmodel.configurations import Configuration
from workers.explain.costmodel.ir import Cell, module
from workers.explain.costmodel.tools import Tools
from workers.model.costmodel import Reading

FILE = "readings.json"
_READINGS = TypeAdapter(list[Reading])


class _UnrepeatableError(Exception):
    def __init__(self, readings: list[Reading]) -> None:
        self.readings = readings


def cached_readings(
    workspace: Workspace, tools: Tools, identity: str, configuration: Configuration, cells: Sequence[Cell]
) -> list[Reading]:
    """`identity` tells these tools from any others, and holds their trust scope."""

    def fill(folder: Path) -> None:
        mishaps = tools.mishaps
        readings = read_cells(tools, configuration, cells)
        # A tool that ran out of time or memory may get through on a quieter day.
        if tools.mishaps > mishaps:
            raise _UnrepeatableError(readings)
        (folder / FILE).write_bytes(_READINGS.dump_json(readings, exclude_defaults=True))

    inputs = hashlib.sha256(module(cells).encode())
    # A new release may count differently.
    for source in sorted(Path(__file__).parent.glob("*.py")):
        inputs.update(source.read_bytes())
    try:
        folder = workspace.cached(["costmodel", identity, configuration, inputs.hexdigest()], fill)
    except _UnrepeatableError as error:
        return error.readings
    return _READINGS.validate_json((folder / FILE).read_bytes())
