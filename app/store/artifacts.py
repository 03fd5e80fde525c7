"""Each job's zip and live log, on disk and by address. A job is named by its unguessable link."""

import os
import re
import tempfile
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO
from urllib.parse import quote

LINK = re.compile("[0-9a-f]{32}")
INCOMING_PREFIX = "incoming-"
MAX_LIVE_LOG_BYTES = 32 << 20


def zip_name(link: str) -> str:
    """What a zip is called once it is downloaded."""
    return f"benchbot-{link[:8]}.zip"


class Artifacts:
    def __init__(self, data_dir: Path, public_url: str) -> None:
        self.folder = data_dir / "artifacts"
        self._url = public_url

    def page_url(self, link: str) -> str:
        return f"{self._url}/jobs/{link}"

    def zip_url(self, link: str) -> str:
        return f"{self._url}/artifacts/{link}.zip"

    def file_url(self, link: str, name: str) -> str:
        return f"{self._url}/artifacts/{link}/{quote(name)}"

    def zip_path(self, link: str) -> Path:
        return self.folder / f"{link}.zip"

    def live_log_path(self, link: str) -> Path:
        return self.folder / f"{link}.log"

    def append_log(self, link: str, text: str) -> None:
        """A full disk costs the live log, and not the job."""
        with suppress(OSError), self.live_log_path(link).open("ab") as log:
            log.write(text.encode(errors="replace")[: max(0, MAX_LIVE_LOG_BYTES - log.tell())])

    @contextmanager
    def incoming(self) -> Iterator[Path]:
        """Where an upload goes until it is known to be whole and wanted."""
        with tempfile.TemporaryDirectory(prefix=INCOMING_PREFIX, dir=self.folder) as folder:
            yield Path(folder) / "upload.zip"

    def keep(self, upload: Path, link: str) -> None:
        upload.replace(self.zip_path(link))
        folder = os.open(self.folder, os.O_RDONLY)
        try:
            os.fsync(folder)
        finally:
            os.close(folder)

    def list_files(self, link: str) -> list[tuple[str, int]]:
        """The name and size of each file in the zip, if there is one."""
        try:
            with zipfile.ZipFile(self.zip_path(link)) as archive:
                return [(entry.filename, entry.file_size) for entry in archive.infolist()]
        except FileNotFoundError:
            return []

    def live_log_tail(self, link: str, size: int) -> str:
        try:
            with self.live_log_path(link).open("rb") as log:
                log.seek(max(0, log.seek(0, os.SEEK_END) - size))
                return log.read(size).decode(errors="replace")
        except FileNotFoundError:
            return ""

    def open_file(self, link: str, name: str) -> IO[bytes] | None:
        try:
            with zipfile.ZipFile(self.zip_path(link)) as archive:
                return archive.open(name)
        except (FileNotFoundError, KeyError):
            return None
