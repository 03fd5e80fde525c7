import os

import pytest

from workers.formats.files import read_path
from workers.formats.series import FormatError


def test_each_file_of_a_folder_is_a_process_but_a_copy_is_not(tmp_path):
    for name, value in (("1.csv", 5), ("2.csv", 6), ("copy.csv", 6)):
        (tmp_path / name).write_text(f"name,value,unit\na,{value},ns\n")
    assert read_path(tmp_path)[0].processes == ((5,), (6,))


def test_a_broken_file_in_a_folder_is_not_passed_over(tmp_path):
    (tmp_path / "1.json").write_text('[{"name": "a", "value": 1, "unit": "s"}]')
    (tmp_path / "2.json").write_text('[{"name": "a", "val')
    with pytest.raises(FormatError, match=r"2\.json: the JSON is cut short"):
        read_path(tmp_path)


@pytest.mark.parametrize("make", [lambda path: path.symlink_to("../outside.csv"), os.mkfifo])
def test_untrusted_output_cannot_lead_elsewhere(tmp_path, make):
    (tmp_path / "outside.csv").write_text("name,value,unit\na,1,ns\n")
    (tmp_path / "job").mkdir()
    make(tmp_path / "job" / "out")
    with pytest.raises(FormatError, match=r"^Cannot read out: it is a link or not a regular file"):
        read_path(tmp_path / "job" / "out", within=tmp_path / "job")
