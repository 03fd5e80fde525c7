"""Moving a run's files to --out without harming anything that the user keeps there."""

import hashlib
import shutil
import tempfile
from contextlib import suppress
from pathlib import Path

# Lists the files that the last run wrote, in the format of sha256sum.
MANIFEST = ".benchbot-files"


def deliver(staging: Path, out: Path) -> Path:
    """Replaces the last run's files. Where any other would be lost, uses and returns a new subfolder."""
    out.mkdir(parents=True, exist_ok=True)
    new = {path.relative_to(staging): _digest(path) for path in staging.rglob("*") if path.is_file()}
    ours = _unchanged_since_last_run(out)
    # A file that is already there, such as the snippet, stays the user's.
    theirs = {name for name, digest in new.items() if name not in ours and _digest(out / name) == digest}
    if any(_is_taken(out, name) for name in new.keys() - ours - theirs):
        return deliver(staging, Path(tempfile.mkdtemp(dir=out, prefix="benchbot-")))
    for name in ours:
        (out / name).unlink()
        with suppress(OSError):
            for folder in name.parents[:-1]:
                (out / folder).rmdir()
    written = sorted(new.keys() - theirs)
    for name in written:
        (out / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(staging / name, out / name)
    (out / MANIFEST).unlink(missing_ok=True)
    (out / MANIFEST).write_text("".join(f"{new[name]}  {name}\n" for name in written), encoding="utf-8")
    shutil.rmtree(staging)
    return out


def output_in(out: Path) -> list[Path]:
    """What earlier runs left in a folder."""
    return [out / MANIFEST, *(out / name for name in _unchanged_since_last_run(out))]


def _unchanged_since_last_run(out: Path) -> set[Path]:
    if not (out / MANIFEST).is_file():
        return set()
    lines = (line.partition("  ") for line in (out / MANIFEST).read_text(encoding="utf-8").splitlines())
    return {
        Path(name)
        for digest, _, name in lines
        if (out / name).resolve().is_relative_to(out.resolve()) and _digest(out / name) == digest
    }


def _is_taken(out: Path, name: Path) -> bool:
    folders = [out / folder for folder in name.parents[:-1]]
    in_the_way = any(path.is_symlink() for path in (out / name, *folders))
    return in_the_way or (out / name).exists() or any(folder.is_file() for folder in folders)


def _digest(file: Path) -> str | None:
    if not file.is_file():
        return None
    with file.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()
