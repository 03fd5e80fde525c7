"""Each job's zip and live log, on disk and by address. A job is named by its unguessable link."""

import os
import tempfile
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO
from urllib.parse import quote

from pydantic import ValidationError

from workers.model.results import RESULTS_FILE, Results

MAX_RESULTS_BYTES = 256 << 20
MAX_LIVE_LOG_BYTES = 32 << 20


class BadArtifactError(Exception):
    """An upload that is not a job's zip."""


class Artifacts:
    def __init__(self, data_dir: Path, public_url: str) -> None:
        self._folder = data_dir / "artifacts"
        self._folder.mkdir(parents=True, exist_ok=True)
        self._url = f"{public_url}/artifacts"

    def zip_url(self, link: str) -> str:
        return f"{self._url}/{link}.zip"

    def file_url(self, link: str, name: str) -> str:
        return f"{self._url}/{link}/{quote(name)}"

    def zip_path(self, link: str) -> Path:
        return self._folder / f"{link}.zip"

    def live_log_path(self, link: str) -> Path:
        return self._folder / f"{link}.log"

    def append_log(self, link: str, text: str) -> None:
        with self.live_log_path(link).open("ab") as log:
            log.write(text.encode(errors="replace")[: max(0, MAX_LIVE_LOG_BYTES - log.tell())])

    @contextmanager
    def incoming(self) -> Iterator[Path]:
        """Where an upload goes until it is known to be whole and wanted."""
        with tempfile.TemporaryDirectory(prefix="incoming-", dir=self._folder) as folder:
            yield Path(folder) / "upload.zip"

    def keep(self, upload: Path, link: str) -> None:
        upload.replace(self.zip_path(link))

    def open_file(self, link: str, name: str) -> IO[bytes] | None:
        try:
            with zipfile.ZipFile(self.zip_path(link)) as archive:
                return archive.open(name)
        except (FileNotFoundError, KeyError):
            return None


def read_results(zip_path: Path) -> Results:
    try:
        with zipfile.ZipFile(zip_path) as archive:
            if archive.getinfo(RESULTS_FILE).file_size > MAX_RESULTS_BYTES:
                raise BadArtifactError(f"{RESULTS_FILE} is larger than {MAX_RESULTS_BYTES >> 20} MiB.")
            return Results.model_validate_json(archive.read(RESULTS_FILE))
    except (zipfile.BadZipFile, zlib.error) as error:
        raise BadArtifactError("The upload is not a readable zip.") from error
    except KeyError as error:
        raise BadArtifactError(f"The zip has no {RESULTS_FILE}.") from error
    except ValidationError as error:
        raise BadArtifactError(f"{RESULTS_FILE} is not valid: {error.errors()[0]['msg']}.") from error


def add_files(zip_path: Path, folder: Path) -> None:
    """Adds the folder's files, and returns once the zip is safely on disk."""
    with zip_path.open("r+b") as stream:
        with zipfile.ZipFile(stream, "a", zipfile.ZIP_DEFLATED) as archive:
            for file in sorted(folder.iterdir()):
                if file.name in archive.namelist():
                    raise BadArtifactError(f"The zip holds {file.name}, which the server writes.")
                archive.write(file, file.name)
        stream.flush()
        os.fsync(stream.fileno())
