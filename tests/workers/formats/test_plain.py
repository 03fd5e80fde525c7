import pytest

from tests.workers.formats.reading import outline, parsed
from workers.formats.registry import read
from workers.formats.series import FormatError

CLEAN = "name,size,value,unit\nparse,1000,1234.5,us\nparse,8,2,ms\n"


def meaning(found):
    return [(item.key, item.processes) for item in found]


def test_other_columns_are_axes_and_repeats_share_a_process():
    assert outline(parsed(CLEAN + "parse,8,3,ms\nsort,,n/a,ms\n", "csv")) == [
        ("parse", {"size": "1000"}, ((1_234_500,),)),
        ("parse", {"size": "8"}, ((2e6, 3e6),)),
        ("sort", {}, "skipped"),
    ]


@pytest.mark.parametrize(
    "data",
    [
        CLEAN.replace("\n", "\r\n").encode("utf-8-sig"),
        CLEAN.replace(",", "\t").encode("utf-16"),
        b"sep=;\nName;size;Value;Unit\nparse;1.000;1.234,5;us\n;;;\nparse;8;2;ms",
        b'Nightly run\n\nname, size, value, unit,\nparse, 1000.0, "1,234.5", us,\n'
        b"parse, 8, 2, ms,\nTotal,,1236.5,,\n",
        b",name,size,value,unit\n0,parse,1000,1.2345e3,\xc2\xb5s\n1,parse,8,0.002,seconds\n",
        b'{"rows": [{"name": "parse", "size": 1000, "value": 1234.5, "unit": "us"},'
        b'{"name": "parse", "size": 8, "value": ["2"], "unit": "ms/op"}]}',
        b'{"name": "parse", "size": 1000, "value": 1234.5, "unit": "us"}\n'
        b'{"name": "parse", "size": 8, "value": 2, "unit": "ms"}\n',
    ],
)
def test_files_as_people_save_them(data):
    assert meaning(read(data, "file")) == meaning(parsed(CLEAN, "csv"))


def test_versions_are_not_taken_for_one_number():
    assert len(parsed("name,python,value,unit\na,3.1,1,s\na,3.10,1,s\n", "csv")) == 2


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('name,value,unit\na,"1,234",ms\n', "in line 2, the value 1,234 could be 1234 or 1.234"),
        ("name,value,unit\na,1,5,ms\n", "line 2 has a field under no column"),
        ("name,value,unit\na,fast,ms\n", "in line 2, the value 'fast' is not a number"),
        ("name,value,unit\na,1e300,s\n", "out of range"),
        ("name,value,unit\na,1,ms\nb,2", "line 3 is cut short"),
        ("name,value\na,1\n", "there is no unit"),
        ("name,value,unit,value\na,1,s,2\n", "two columns called value"),
        ('[{"name": "a", "value": true, "unit": "s"}]', "in row 1, the value 'True' is not a number"),
    ],
)
def test_mistakes_are_named(text, cause):
    with pytest.raises(FormatError, match=cause):
        read(text.encode(), "file")
