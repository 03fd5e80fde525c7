"""Writing the settings and the App's key so that only their owner can read them, and nothing is lost."""

import os
import tempfile
from collections.abc import Mapping
from pathlib import Path

from dotenv import set_key


def update_env(file: Path, values: Mapping[str, str]) -> None:
    """Other lines stay as they are. The file changes at once or not at all."""
    file = file.resolve()
    with tempfile.TemporaryDirectory(dir=file.parent) as private:
        draft = Path(private, file.name)
        draft.write_bytes(file.read_bytes() if file.exists() else b"")
        for name, value in values.items():
            set_key(draft, name, value, quote_mode="auto")
        draft.chmod(0o600)
        draft.replace(file)


def write_key(file: Path, key: str) -> None:
    with os.fdopen(os.open(file, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600), "w") as stream:
        stream.write(key)
