import pytest

from app.bot.grammar.command import PullRef, Range, Revision
from app.bot.grammar.parser import parse_comment


def read(line):
    return parse_comment(f"@benchbot {line}", "benchbot")


def accepted(line):
    command = read(line)
    assert command.errors == ()
    return command


@pytest.mark.parametrize(
    ("line", "targets"),
    [
        ("", ()),
        ("-intel --AMD", ("intel", "amd")),
        ("arm, x64", ("arm", "x64")),
        ("- intel", ("intel",)),
        ("-arm -arm64 -linux_arm64 -arm_linux", ("arm", "linux_arm64")),
        ("-ubuntu24_azure_ampere -aws-intel.", ("ubuntu24_azure_ampere", "aws_intel")),
        ("-bigbox -intle", ("bigbox", "intle")),
        ("-target perf2", ("perf2",)),
        ("please run -intel,amd", ("intel", "amd")),
    ],
)
def test_targets(line, targets):
    assert accepted(line).targets == targets


@pytest.mark.parametrize(
    "line", ["-pr 12", "-PR #12", "#12", "--pr=12", "-pr12", "pr 12.", "-pr 12 -pr 12", "PR_12", "`-pr 12`"]
)
def test_one_pull_request(line):
    assert accepted(line).pulls == (PullRef(number=12),)


@pytest.mark.parametrize(
    "line",
    [
        "-pr https://forge.invalid/a/b.c/pull/12/files#diff-1",
        "<https://forge.invalid/git/a/b.c/pulls/12>",
        "-pr [#12](https://forge.invalid/a/b.c/pull/12)",
        "--filter x a/b.c#12",
    ],
)
def test_a_pull_request_of_another_repository(line):
    assert accepted(line).pulls == (PullRef(number=12, repo="a/b.c"),)


def test_several_pull_requests():
    assert [pull.number for pull in accepted("-pr 1, 2 -pr 3 4 intel").pulls] == [1, 2, 3, 4]


A, B = Revision(name="a1b2c3d"), Revision(name="release/1.0")


@pytest.mark.parametrize(
    ("line", "commits"),
    [
        ("-commits a1b2c3d,release/1.0", (A, B)),
        ("-commits a1b2c3d; release/1.0", (A, B)),
        ("-commit a1b2c3d vs release/1.0", (A, B)),
        ("-commit a1b2c3d VS previous", (Revision(name="a1b2c3d", back=1), A)),
        ("-commits a1b2c3d~2^~", (Revision(name="a1b2c3d", back=4),)),
        ("-commits a1b2c3d..release/1.0", (Range(start=A, end=B),)),
        ("-commits a1b2c3d…release/1.0", (Range(start=A, end=B),)),
        ("-commits https://forge.invalid/a/b/commit/a1b2c3d,PR_7", (A, PullRef(number=7))),
    ],
)
def test_commits(line, commits):
    assert accepted(line).commits == commits


@pytest.mark.parametrize(
    ("line", "shared", "sides"),
    [
        ('--envvars A:1 B=x:y C="a b" D=', {"A": "1", "B": "x:y", "C": "a b", "D": ""}, ()),
        ("--envvars A:1,2, B:*::Foo", {"A": "1,2", "B": "*::Foo"}, ()),
        ("--envvars S:1 --envvars A:0 vs A:1", {"S": "1"}, ({"A": "0"}, {"A": "1"})),
        ("--envvars vs A:1", {}, ({}, {"A": "1"})),
        ("--envvars S=1 base:A=0 pr:A=1", {"S": "1"}, ({"A": "0"}, {"A": "1"})),
    ],
)
def test_variables(line, shared, sides):
    command = accepted(line)
    assert (command.env, command.side_env) == (shared, sides)


@pytest.mark.parametrize(
    ("line", "options"),
    [
        ("--filter `*Parse a*` “*Sort*” \\*Max\\*", {"filters": ("*Parse a*", "*Sort*", "*Max*")}),
        ("-threshold 2,5 % -budget 2 min", {"threshold_percent": 2.5, "budget_seconds": 120}),
        ("-attempts 3 -layout OFF -tolerance 1e-6", {"attempts": 3, "layout": False, "tolerance": 1e-6}),
        ("-perf_events cycles, branch-misses", {"perf": True, "perf_events": ("cycles", "branch-misses")}),
        ("--profiler EP -keep -asm", {"perf": True, "keep": True, "asm": True}),
        ("-ratio impl=scalar -control a,b", {"ratio": ("impl", "scalar"), "controls": ("a", "b")}),
        ("-suite Micro -costmodel", {"suite": "Micro", "costmodel": True}),
        (
            "--apples --iterationCount 5 --job short -h Error Median",
            {"without_effect": ("--apples", "--iterationCount", "--job", "-h")},
        ),
    ],
)
def test_options(line, options):
    command = accepted(line)
    assert command.options.model_dump(exclude_defaults=True) == options
    assert command.targets == ()


@pytest.mark.parametrize(
    ("line", "action"),
    [("help", "help"), ("-intel --HELP", "help"), ("-h", "help"), ("Cancel, please.", "cancel")]
    + [(action, action) for action in ("retry", "queue")],
)
def test_actions(line, action):
    assert accepted(line).action == action


@pytest.mark.parametrize(
    ("line", "cause", "corrected"),
    [
        ("-intel -treshold 2", "Did you mean -threshold?", "-intel -threshold 2"),
        ("-treshold", "Did you mean -threshold?", "-threshold PERCENT"),
        ("--fitler '*a b*' -pref", "Did you mean --filter?", "--filter '*a b*' -perf"),
        ("commits a,b", "needs its dash", "-commits a,b"),
        ("job looks fine", "needs its dash", None),
        ("hlep", "Did you mean help?", "help"),
        ("-amd 123", "Did you mean -pr 123?", "-amd -pr 123"),
        ("-pr -amd", "-pr needs a value", "-pr N -amd"),
        ("-pr 0", "number or URL", "-pr N"),
        ("-attempts 50", "from 1 to 10", "-attempts 10"),
        ("-budget 1,000", "seconds from", "-budget SECONDS"),
        ("-threshold nan", "percentage", "-threshold PERCENT"),
        ("-suite a -suite b", "given twice", "-suite a"),
        ("--envvars A:1 A:2", "sets A twice", "--envvars A:1 vs A:2"),
        ("--envvars A", "NAME:VALUE or NAME=VALUE", "--envvars K:V..."),
        ("-commits a..", "two ends", "-commits A,B"),
        ("-commits a,--upload-pack=x", "takes SHAs", "-commits A,B"),
        ("-intel -mono -keep", "-mono is not supported", "-intel -keep"),
        ("-use32bit", "-use32bit is not supported", ""),
        ("--platform x64 -amd", "--platform is not supported", "-amd"),
        ("--wibble wobble", "no option --wibble", ""),
        ("--wibble 3 -amd", "no option --wibble", "-amd"),
        ("-intel let's see if it's faster", "is not an option", "-intel"),
        ('--filter "*Parse*', "not closed", '--filter "*Parse*"'),
        ("retry -intel", "retry takes nothing", "retry"),
        (" ".join(f"-box{number}" for number in range(9)), "9 targets", None),
        ("-commits a,b,c,d --runtimes x y z", "12 columns", None),
        ("--filter " + "x" * 4000, "longer than 4,000", None),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_mistake_gets_its_cause_and_the_line_put_right(line, cause, corrected):
    mistake = read(line).errors[0]
    assert cause in mistake.cause
    if corrected is not None:
        assert mistake.corrected == f"@benchbot {corrected}".strip()
