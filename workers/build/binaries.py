"""The native programs and libraries in a built tree."""

import hashlib
import os
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from elftools.common.exceptions import ELFError
from elftools.elf.constants import SH_FLAGS
from elftools.elf.elffile import ELFFile

from workers.build.untrusted_files import open_inside

# Build systems' own probes, which no benchmark runs.
SKIPPED_FOLDERS = {".git", "CMakeFiles", "meson-private"}


def code_digest(folder: Path, path: Path | str) -> str | None:
    """Identifies a linked file's instructions and their addresses. None for any other file."""
    file = open_inside(folder, path)
    if file is None:
        return None
    with file:
        if file.read(4) != b"\x7fELF":
            return None
        digest = hashlib.sha256()
        try:
            for section in ELFFile(file).iter_sections():
                if section["sh_flags"] & SH_FLAGS.SHF_EXECINSTR and section["sh_type"] == "SHT_PROGBITS":
                    digest.update(str(section["sh_addr"]).encode() + section.data())
        except (ELFError, ValueError, OverflowError, MemoryError):
            return None
        return digest.hexdigest()


def linked_files(folder: Path) -> dict[str, str]:
    """{path inside the folder: code digest}"""
    digests = {path: code_digest(folder, path) for path in _candidates(folder)}
    return {path: digest for path, digest in digests.items() if digest}


def differing(arms: Sequence[Mapping[str, str]]) -> list[str]:
    """The paths whose code is not the same on every arm."""
    paths = sorted({path for arm in arms for path in arm})
    return [path for path in paths if len({arm.get(path) for arm in arms}) > 1]


def _candidates(folder: Path) -> Iterator[str]:
    for parent, folders, files in os.walk(folder):
        folders[:] = [name for name in folders if name not in SKIPPED_FOLDERS]
        for name in files:
            # Programs rarely have a suffix, and this spares opening every source file.
            if ".so" in name or "." not in name or name.endswith((".out", ".bin", ".exe", ".test", ".node")):
                path = Path(parent, name)
                if not path.is_symlink():
                    yield str(path.relative_to(folder))
