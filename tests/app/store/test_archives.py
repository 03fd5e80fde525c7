import struct
import tracemalloc
import zipfile

import pytest

from app.store import archives
from app.store.archives import BadArtifactError, check_archive, read_results


def write(path, files, method=zipfile.ZIP_DEFLATED):
    with zipfile.ZipFile(path, "w", method) as archive:
        for name, size in files.items():
            archive.writestr(name, bytes(size))
    return path


@pytest.mark.parametrize(
    ("files", "method", "cause"),
    [
        ({"zeros": 5_000_000}, zipfile.ZIP_DEFLATED, "unpacks to more than 4,000,000 bytes"),
        ({"a": 1}, zipfile.ZIP_BZIP2, "stored or deflated"),
        ({"logs/../../a": 1}, zipfile.ZIP_STORED, "outside its own folder"),
        ({"/a": 1}, zipfile.ZIP_STORED, "outside its own folder"),
        (dict.fromkeys("abcd", 0), zipfile.ZIP_STORED, "more than 3 files"),
        ({f"{n}{'x' * 60_000}": 0 for n in range(150)}, zipfile.ZIP_STORED, "list of files is larger"),
    ],
)
def test_a_zip_past_a_limit_is_refused(tmp_path, monkeypatch, files, method, cause):
    monkeypatch.setattr(archives, "MAX_ENTRIES", 3)
    with pytest.raises(BadArtifactError, match=cause):
        check_archive(write(tmp_path / "a.zip", files, method), 1_000_000)


def test_results_that_understate_their_size_are_not_unpacked(tmp_path):
    size = 50_000_000
    path = write(tmp_path / "a.zip", {"results.json": size})
    path.write_bytes(path.read_bytes().replace(struct.pack("<I", size), struct.pack("<I", 100)))
    tracemalloc.start()
    try:
        with pytest.raises(BadArtifactError):
            read_results(path)
        assert tracemalloc.get_traced_memory()[1] < size / 10
    finally:
        tracemalloc.stop()
