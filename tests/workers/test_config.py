import pytest

from workers.model.config import parse_config
from workers.model.errors import JobError


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[snippets.cpp]\nsource = []", "snippets.cpp.source is not a known key (did you mean sources?)"),
        ("[suite.micro]\nrun = 'a'", "suite is not a known key (did you mean suites?)"),
        ("[suites.a]\nRUN = 'a'", "suites.a.RUN is not a known key (did you mean run?)"),
        ("[snippets.c]\nbuild = 'make'", "build is not a known key (move it above the first [section])"),
        ("[snippets.go]", "(the keys there are python, c, cpp, rust, csharp)"),
        ("[suites]\nrun = 'a'", "suites.run must be a section"),
        ("[[suites]]\nrun = 'a'", "suites must hold sections"),
        ("[suites.a]", "suites.a.run is missing"),
        ("build = ['make', 'all']", "build must be one text in quotes"),
        ("requirements = 'numpy'", "requirements must be a list"),
        ("build = make", "not valid TOML: Invalid value (at line 1, column 9)"),
    ],
)
def test_a_mistake_is_named_with_its_fix(text, message):
    with pytest.raises(JobError) as raised:
        parse_config(text)
    assert message in raised.value.message


def test_a_suite_that_was_asked_for_is_named_when_there_is_none():
    with pytest.raises(JobError, match="There is no suite called micro"):
        parse_config("").choose_suite("micro")
