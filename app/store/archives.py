"""A runner's zip, which PR code had a hand in. Nothing is unpacked beyond a stated limit."""

import io
import os
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path, PureWindowsPath

from pydantic import ValidationError

from workers.model.results import RESULTS_FILE, Results

MAX_RESULTS_BYTES = 64 << 20
MAX_UNPACKED_BYTES = 128 << 20
MAX_ENTRIES = 25_000
MAX_INDEX_BYTES = 8 << 20
# Unpacked, a zip may be this many times the limit on its own size.
MAX_GROWTH = 4


class BadArtifactError(Exception):
    """An upload that is not a job's zip."""


class _IndexLimit(io.FileIO):
    """`zipfile` reads the list of entries in one piece, however long the zip says that it is."""

    def read(self, size: int | None = -1, /) -> bytes:
        if size and size > MAX_INDEX_BYTES:
            raise BadArtifactError(f"The zip's list of files is larger than {MAX_INDEX_BYTES >> 20} MiB.")
        return super().read(size)


def check_archive(zip_path: Path, max_bytes: int) -> None:
    try:
        with _IndexLimit(zip_path) as stream, zipfile.ZipFile(stream) as archive:
            entries = archive.infolist()
    except (zipfile.BadZipFile, NotImplementedError, UnicodeDecodeError) as error:
        raise BadArtifactError("The upload is not a readable zip.") from error
    if len(entries) > MAX_ENTRIES:
        raise BadArtifactError(f"The zip holds more than {MAX_ENTRIES:,} files.")
    if sum(entry.file_size for entry in entries) > MAX_GROWTH * max_bytes:
        raise BadArtifactError(f"The zip unpacks to more than {MAX_GROWTH * max_bytes:,} bytes.")
    for entry in entries:
        # The other methods cannot be unpacked a piece at a time.
        if entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) or entry.flag_bits & 1:
            raise BadArtifactError("The zip's files must be stored or deflated, and not encrypted.")
        path = PureWindowsPath(entry.filename)
        if path.root or ".." in path.parts:
            raise BadArtifactError("The zip names a file outside its own folder.")


def read_results(zip_path: Path) -> Results:
    try:
        with zipfile.ZipFile(zip_path) as archive, archive.open(RESULTS_FILE) as file:
            size = archive.getinfo(RESULTS_FILE).file_size
            if size > MAX_RESULTS_BYTES:
                raise BadArtifactError(f"{RESULTS_FILE} is larger than {MAX_RESULTS_BYTES >> 20} MiB.")
            # With no size, a file that understates its own would be unpacked whole.
            return Results.model_validate_json(file.read(size))
    except (zipfile.BadZipFile, zlib.error, EOFError) as error:
        raise BadArtifactError("The upload is not a readable zip.") from error
    except KeyError as error:
        raise BadArtifactError(f"The zip has no {RESULTS_FILE}.") from error
    except ValidationError as error:
        raise BadArtifactError(f"{RESULTS_FILE} is not valid: {error.errors()[0]['msg']}.") from error


@contextmanager
def unpacked(zip_path: Path, names: Iterable[str], folder: Path) -> Iterator[None]:
    """Meanwhile the folder holds those of the files that are in the zip, whole and not too large."""
    files = []
    with zipfile.ZipFile(zip_path) as archive:
        for name in names:
            with suppress(KeyError, zipfile.BadZipFile, zlib.error, EOFError), archive.open(name) as file:
                if (size := archive.getinfo(name).file_size) <= MAX_UNPACKED_BYTES:
                    (folder / name).parent.mkdir(exist_ok=True)
                    (folder / name).write_bytes(file.read(size))
                    files.append(folder / name)
    yield
    for path in files:
        path.unlink()


def add_files(zip_path: Path, folder: Path) -> None:
    """Adds the folder's files, and returns once the zip is safely on disk."""
    with zip_path.open("r+b") as stream:
        with zipfile.ZipFile(stream, "a", zipfile.ZIP_DEFLATED) as archive:
            for file in sorted(filter(Path.is_file, folder.iterdir())):
                if file.name in archive.namelist():
                    raise BadArtifactError(f"The zip holds {file.name}, which the server writes.")
                archive.write(file, file.name)
        stream.flush()
        os.fsync(stream.fileno())
