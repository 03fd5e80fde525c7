"""A result file as readers see it, and what a reader consists of."""

import json
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from pydantic_core import from_json

from workers.formats.series import Series

# Given a path relative to a file's folder, the bytes there, if any.
Neighbours = Callable[[str], bytes | None]


@dataclass(frozen=True)
class Document:
    data: bytes
    neighbours: Neighbours | None = None

    @cached_property
    def text(self) -> str:
        return self.data.decode(json.detect_encoding(self.data))

    @cached_property
    def json(self) -> Any:
        """The file's JSON value, or a list of them where each line holds one."""
        try:
            return from_json(self.text)
        except ValueError as error:
            try:
                if str(error).startswith("trailing characters"):
                    return [from_json(line) for line in self.text.split("\n") if line.strip()]
            except ValueError:
                pass
            cause = "the JSON is cut short" if "EOF" in str(error) else "the JSON is not valid"
            raise ValueError(f"{cause} ({error})") from error

    @property
    def is_json(self) -> bool:
        start = "".join(self.text.lstrip()[:200].split())
        return start.startswith(("{", "[{", "[]", "[[")) or start == "["

    def has(self, *fields: str) -> bool:
        """Whether the file is a JSON object with these fields, or a list that starts with one."""
        first = self.json[0] if self.is_json and isinstance(self.json, list) and self.json else None
        first = self.json if self.is_json and first is None else first
        return isinstance(first, dict) and all(field in first for field in fields)

    def beside(self, path: str) -> "Document | None":
        data = self.neighbours(path) if self.neighbours else None
        return None if data is None else Document(data)


@dataclass(frozen=True)
class Format:
    # As `format` in .benchbot.toml has it.
    name: str
    recognises: Callable[[Document], bool]
    # May raise ValueError, or whatever a missing or mistyped field raises; the registry words it.
    read: Callable[[Document], list[Series]]
