import json

import pytest

from tests.workers.formats.reading import outline, parsed
from workers.formats.files import read_path
from workers.formats.series import FormatError


def test_a_result_folder_gives_its_newest_run(tmp_path):
    for run, times in (("base", [1, 2]), ("new", [50, 120])):
        folder = tmp_path / "sort" / "64" / run
        folder.mkdir(parents=True)
        (folder / "benchmark.json").write_text(json.dumps({"group_id": "sort", "full_id": "sort/64"}))
        (folder / "sample.json").write_text(json.dumps({"iters": [10, 20], "times": times}))
    assert outline(read_path(tmp_path)) == [("sort", {"input": "64"}, ((5, 6),))]
    assert read_path(folder / "sample.json") == read_path(tmp_path)
    (folder / "sample.json").unlink()
    with pytest.raises(FormatError, match=r"sample\.json is not beside it"):
        read_path(tmp_path)


def test_console_output():
    text = """\
\x1b[32mshort\x1b[0m                   time:   [\x1b[2m1.0 µs\x1b[0m 2.5 µs 3.0 µs]
a name that is too long to share its line
                        time:   [900.0 ps 1.5 ns 2.0 ns]
                        thrpt:  [1.0 GiB/s 2.0 GiB/s 3.0 GiB/s]
                 change:
                        time:   [-2.0% -1.0% +1.0%] (p = 0.40 > 0.05)
"""
    assert outline(parsed(text, "criterion")) == [
        ("short", {}, ((2500,),)),
        ("a name that is too long to share its line", {}, ((1.5,),)),
    ]
    with pytest.raises(FormatError, match="line 1 is cut short"):
        parsed(text[:60], "criterion")
    with pytest.raises(FormatError, match="the last benchmark has no time"):
        parsed(text + "Benchmarking next: Warming up", "criterion")


def test_cargo_criterion_messages():
    done = {
        "reason": "benchmark-complete",
        "id": "a",
        "unit": "ns",
        "measured_values": [8],
        "iteration_count": [2],
    }
    text = "\n".join(map(json.dumps, [done, {"reason": "group-complete"}]))
    assert outline(parsed(text, "criterion")) == [("a", {}, ((4,),))]
