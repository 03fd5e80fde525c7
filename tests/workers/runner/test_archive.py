import os
import random
import zipfile

import pytest

from workers.runner.archive import write_archive


@pytest.fixture
def out(tmp_path):
    folder = tmp_path / "out"
    (folder / "logs").mkdir(parents=True)
    (folder / "results.json").write_text("{}")
    (folder / "logs/job.log").write_text("Built\n")
    return folder


def pack(out, max_bytes=1 << 20):
    write_archive(out, out.parent / "artifact.zip", max_bytes)
    return zipfile.ZipFile(out.parent / "artifact.zip")


def test_links_and_pipes_stay_out(out, tmp_path):
    (tmp_path / "host").mkdir()
    (tmp_path / "host/file").write_text("not the job's")
    (out / "file-link").symlink_to(tmp_path / "host/file")
    (out / "folder-link").symlink_to(tmp_path / "host")
    (out / "broken-link").symlink_to(tmp_path / "nothing")
    os.mkfifo(out / "pipe")
    assert pack(out).namelist() == ["results.json", "logs/job.log"]


def test_odd_names_and_dates_are_packed(out):
    (out / os.fsdecode(b"caf\xe9")).write_text("1")
    (out / "..\\up").write_text("22")
    os.utime(out / "results.json", (0, 0))
    assert pack(out).namelist()[2:] == ["caf?", ".._up"]


def test_past_the_limit_the_largest_files_give_way(out):
    (out / "profile.data").write_bytes(random.Random(1).randbytes(60_000))
    (out / "samples.json").write_bytes(random.Random(2).randbytes(40_000))
    zipped = pack(out, 100_000)
    assert zipped.namelist() == ["results.json", "logs/job.log", "samples.json", "left-out.txt"]
    assert "60,000 bytes: profile.data" in zipped.read("left-out.txt").decode()
    assert (out.parent / "artifact.zip").stat().st_size <= 100_000
