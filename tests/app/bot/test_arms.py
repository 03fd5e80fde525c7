import pytest

from app.bot.arms import expand_arms
from app.bot.grammar.parser import parse_arguments
from workers.model.errors import JobError
from workers.model.spec import ArmSpec, Commit

MAIN = ArmSpec(name="Main", commit=Commit(sha="a" * 40))
PR = ArmSpec(name="PR", commit=Commit(sha="b" * 40), scope="pr-1")


def expand(arms, line):
    return expand_arms(arms, parse_arguments(line.split()))


@pytest.mark.parametrize(
    ("arms", "line", "names"),
    [
        ([], "", ["Installed"]),
        ([], "--runtimes net9.0", ["net9.0"]),
        ([MAIN], "--runtimes net8.0 net9.0", ["net8.0", "net9.0"]),
        ([MAIN, PR], "--runtimes clang", ["Main", "PR"]),
        ([MAIN, PR], "--runtimes gcc clang", ["Main gcc", "PR gcc", "Main clang", "PR clang"]),
        ([MAIN], "--envvars vs A:1 vs A:2", ["Default", "A=1", "A=2"]),
        ([MAIN, MAIN], "", ["Main", "Main (2)"]),
    ],
)
def test_names(arms, line, names):
    assert [arm.name for arm in expand(arms, line)] == names


def test_a_side_adds_to_the_shared_variables():
    main, pr = expand([MAIN, PR], "--envvars S:1 A:0 --envvars vs A:1")
    assert (main.env, pr.env) == ({"S": "1", "A": "0"}, {"S": "1", "A": "1"})
    assert (pr.commit, pr.scope) == (PR.commit, "pr-1")


def test_too_many_columns_or_sides():
    with pytest.raises(JobError, match="12 columns"):
        expand([MAIN] * 6, "--runtimes a b")
    with pytest.raises(JobError, match="3 sides for 2 columns"):
        expand([MAIN, PR], "--envvars A:1 vs A:2 vs A:3")
