import pytest

from app.local.delivery import MANIFEST, deliver


def fill(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    return folder


def files_in(folder):
    files = (path for path in folder.rglob("*") if path.is_file() and path.name != MANIFEST)
    return {str(path.relative_to(folder)): path.read_text() for path in files}


def test_a_second_run_replaces_the_first_and_nothing_else(tmp_path):
    out = fill(tmp_path / "out", {"notes.txt": "mine", "snippet.py": "code"})
    deliver(fill(tmp_path / "run", {"results.json": "1", "logs/old.log": "1", "snippet.py": "code"}), out)
    assert deliver(fill(tmp_path / "run", {"results.json": "2"}), out) == out
    assert files_in(out) == {"notes.txt": "mine", "snippet.py": "code", "results.json": "2"}


@pytest.mark.parametrize("mine", [{"report.md": "edited"}, {"logs": "a file"}, {"logs/job.log": "mine"}])
def test_a_file_in_the_way_sends_the_run_to_a_subfolder(tmp_path, mine):
    out = deliver(fill(tmp_path / "run", {"report.md": "1"}), tmp_path / "out")
    before = files_in(fill(out, mine))
    second = {"report.md": "2", "logs/job.log": "2"}
    place = deliver(fill(tmp_path / "run", second), out)
    assert place.parent == out and files_in(place) == second
    assert before.items() <= files_in(out).items()
