"""The zip of a job's output folder. PR code may have named, linked or inflated anything in it."""

import os
import stat
import zipfile
from pathlib import Path

from workers.model.results import LOG_FILE, RESULTS_FILE

LEFT_OUT_FILE = "left-out.txt"
MAX_FILES = 20_000
MAX_LISTED = 20
# Room for the list of what was left out, and for the end of the zip.
RESERVED_BYTES = 8_000


def write_archive(folder: Path, archive: Path, max_bytes: int) -> None:
    """Zips the regular files. Past the limit the largest are left out, so that the results still arrive."""
    files = sorted(
        _regular_files(folder), key=lambda file: (file[0] != RESULTS_FILE, file[0] != LOG_FILE, file[1])
    )
    room, left_out = max_bytes - RESERVED_BYTES, []
    with zipfile.ZipFile(archive, "w", zipfile.ZIP_DEFLATED, strict_timestamps=False) as zipped:
        for name, size in files:
            # A backslash would be a separator to whoever unpacks this on Windows.
            entry = name.encode(errors="replace").decode().replace("\\", "_")
            overhead = 200 + 2 * len(entry.encode()) + size // 1000
            if size + overhead > room or len(zipped.filelist) >= MAX_FILES:
                left_out.append(f"{size:,} bytes: {entry[:60]}\n")
                continue
            zipped.write(folder / name, entry)
            room -= zipped.filelist[-1].compress_size + overhead
        if left_out:
            limits = f"A zip holds at most {max_bytes:,} bytes and {MAX_FILES:,} files."
            heading = f"{limits} Files left out: {len(left_out):,}. The largest:\n"
            zipped.writestr(LEFT_OUT_FILE, heading + "".join(left_out[-MAX_LISTED:]))


def _regular_files(folder: Path) -> list[tuple[str, int]]:
    """Names and sizes. Neither os.walk nor lstat follows a link, and the job's processes have all ended."""
    paths = (Path(parent, name) for parent, _, names in os.walk(folder) for name in names)
    return [
        (path.relative_to(folder).as_posix(), status.st_size)
        for path in paths
        if stat.S_ISREG((status := path.lstat()).st_mode)
    ]
