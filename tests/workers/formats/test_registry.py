import contextlib
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.workers.formats.reading import SAMPLES
from workers.formats.registry import read
from workers.formats.series import FormatError

GOOGLE = (SAMPLES / "google-benchmark.json").read_bytes()


@pytest.mark.parametrize(
    ("data", "format_name", "cause"),
    [
        (b" \n", None, "it is empty"),
        (GOOGLE[:900], None, "the JSON is cut short"),
        (GOOGLE[:900], "google-benchmark", "the JSON is cut short"),
        (GOOGLE, "pyperf", "its format is google-benchmark, not pyperf"),
        (b"Running tests\n", "go", "its format is not go"),
        (b"<html></html>", None, "it is in none of the known formats"),
        (b"\x1f\x8b\x08\x08 compressed", None, "it is not UTF-8 text"),
        (b"[" * 100_000, None, "the JSON is not valid"),
        (
            b'{"context": {}, "benchmarks": [{"name": "a", "time_unit": "s"}]}',
            None,
            "the field 'real_time' is missing",
        ),
    ],
    ids=range(9),
)
def test_an_error_names_the_file_and_the_cause(data, format_name, cause):
    with pytest.raises(FormatError, match=f"^Cannot read out.json: {cause}"):
        read(data, "out.json", format_name)


def test_an_unknown_format_lists_the_known():
    with pytest.raises(FormatError, match=r"called gbench\. The formats are: google-benchmark, "):
        read(GOOGLE, "out.json", "gbench")


FIELDS = st.sampled_from(
    [
        "name",
        "value",
        "unit",
        "result",
        "params",
        "times",
        "command",
        "runs",
        "values",
        "metadata",
        "states",
        "stats",
        "Type",
    ]
)
junk = st.recursive(
    st.none() | st.floats() | st.integers() | st.text(max_size=3),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(FIELDS, inner, max_size=4),
    max_leaves=10,
)
SIGNATURES = [
    "context benchmarks",
    "HostEnvironmentInfo Benchmarks",
    "devices benchmarks",
    "machine_info benchmarks",
    "version benchmarks",
    "commit_hash results",
    "results",
    "benchmark primaryMetric",
    "Action",
    "reason",
    "name value unit",
]


@given(st.sampled_from(SIGNATURES), junk)
def test_nothing_but_a_format_error_escapes(signature, content):
    with contextlib.suppress(FormatError):
        found = read(json.dumps(dict.fromkeys(signature.split(), content)).encode(), "file")
        assert all(item.problem or item.means for item in found)
