import shlex

import pytest

from app.bot.arms import expand_arms
from app.bot.grammar.parser import parse_arguments
from app.bot.grammar.reproduce import reproduce_command
from workers.model.spec import ArmSpec, Commit, JobSpec, Snippet

A, B = "a" * 40, "b" * 40


def job(commits, line, snippet=None):
    command = parse_arguments(shlex.split(line))
    assert command.errors == ()
    arms = expand_arms([ArmSpec(name="Arm", commit=commit) for commit in commits], command)
    return JobSpec(repo="a/b", clone_url="", arms=arms, options=command.options, snippet=snippet)


def test_a_pull_request():
    spec = job([Commit(sha=A, merge_base_with=B), Commit(sha=B)], "-intel", Snippet(language="rust", code=""))
    assert reproduce_command(spec) == f"benchbot compare snippet.rs --base {A}...{B} --head {B}"


@pytest.mark.parametrize(
    ("commits", "line", "start"),
    [
        ([], "--runtimes net8.0 net9.0 --envvars 'A=$(x) y'", ["--no-repo"]),
        ([Commit(sha=A)], "--envvars S:1 --envvars vs A:1 vs A:2", ["-commits", A]),
        (
            [Commit(sha=A, back=1), Commit(sha=A)],
            "--runtimes gcc clang --envvars A:0 vs A:1 -suite s --filter '*a b*' --filter=-x -control c "
            "-perf -perf_events cycles,r1 -asm -costmodel -ratio k=v -threshold 0.5 -budget 90 -attempts 2 "
            "-layout off -tolerance 1e-9 -keep",
            ["--base", f"{A}~1", "--head", A],
        ),
    ],
)
def test_the_line_parses_back_to_the_same_job(commits, line, start):
    spec = job(commits, line)
    words = shlex.split(reproduce_command(spec))[2:]
    assert words[: len(start)] == start
    assert job(commits, shlex.join(words[len(start) :])) == spec
