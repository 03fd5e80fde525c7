import fcntl
import shutil
from concurrent.futures import ThreadPoolExecutor
from threading import Event

import pytest

from tests.workers.engine import PullRequest, by_name, checks
from workers.build.binaries import code_digest
from workers.model.spec import ArmSpec, Commit

pytestmark = pytest.mark.needs("cc", "make")

FILES = {
    "a.c": '#include "n.h"\nint a(void) { return N; }\n',
    "b.c": '#include "part.c"\nint b(void) { return PART; }\n',
    "c.c": "int c(void) { return 0; }\n",
    "n.h": "#define N 10\n",
    "part.c": "#define PART 100\n",
    "Makefile": "lib.a: a.o b.o c.o\n\tar rc $@ $^\n",
}
TRACKING = {**FILES, "Makefile": "CFLAGS = -MMD\n" + FILES["Makefile"] + "-include *.d\n"}
MAKE = 'build = "make"\n[snippets.c]\nlibraries = ["lib.a"]\n'
SOURCES = '[snippets.c]\nsources = ["?.c"]\n'
SNIPPET = "int a(void), b(void), c(void);\nint check_sum(void) { return a() + b() + c(); }"
EDITS = {
    "source": ({"c.c": "int c(void) { return 2; }\n"}, "112"),
    "header": ({"n.h": "#define N 20\n"}, "121"),
    "included source": ({"part.c": "#define PART 200\n"}, "211"),
    "flags": ({"Makefile": "CFLAGS = -D'return=return 3 *'\n" + FILES["Makefile"]}, "333"),
}


def pushed(tmp_path, files, config, edit):
    """A pull request that was measured, and has had another push since."""
    pull = PullRequest(tmp_path, files, {"c.c": "int c(void) { return 1; }\n"}, config)
    assert checks(pull.run("c", SNIPPET))["sum"].first[0].value == "111"
    pull.head = pull.repo.commit(edit)
    return pull


@pytest.mark.parametrize(
    ("files", "config", "edit", "compiled"),
    [
        (FILES, MAKE, "source", "c"),
        (FILES, MAKE, "header", "abc"),
        (FILES, MAKE, "included source", "abc"),
        (TRACKING, MAKE, "header", "a"),
        (TRACKING, MAKE, "flags", "abc"),
        (FILES, SOURCES, "source", "c"),
        (FILES, SOURCES, "header", "a"),
        (FILES, SOURCES, "included source", "b"),
    ],
)
def test_a_push_rebuilds_only_what_is_safe_and_gives_the_same_code(tmp_path, files, config, edit, compiled):
    change, total = EDITS[edit]
    pull = pushed(tmp_path, files, config, change)
    assert checks(pull.run("c", SNIPPET, keep=True))["sum"].first[0].value == total
    lines = [line for line in pull.log.splitlines() if "cc " in line and "snippet" not in line]
    assert [line[:4] for line in lines] == ["[PR]"] * len(compiled)
    assert "".join(name for name in "abc" if any(f"{name}.c" in line for line in lines)) == compiled
    cached = code_digest(pull.out, "binaries/PR/snippet")
    shutil.rmtree(tmp_path / "data")
    pull.run("c", SNIPPET, keep=True)
    assert cached is not None
    assert code_digest(pull.out, "binaries/PR/snippet") == cached


def test_a_snippet_is_compiled_again_only_where_it_or_the_side_changed(tmp_path):
    pull = PullRequest(tmp_path, FILES, {"n.h": "#define N 11\n"}, SOURCES)
    code = '#include "n.h"\nint check_n(void) { return N; }'

    def run(code):
        (difference,) = checks(pull.run("c", code))["n"].first
        compiled = sorted(line.split()[0] for line in pull.log.splitlines() if "snippet.c" in line)
        return difference.base, difference.value, compiled

    assert run(code) == ("10", "11", ["[Main]", "[PR]"])
    assert run(code) == ("10", "11", [])
    pull.head = pull.repo.commit({"n.h": "#define N 12\n"})
    assert run(code) == ("10", "12", ["[PR]"])
    assert run(code.replace("N;", "-N;")) == ("-10", "-12", ["[Main]", "[PR]"])


def test_the_same_text_is_compiled_anew_in_another_language(tmp_path):
    pull = PullRequest(tmp_path, FILES, {"n.h": "#define N 11\n"}, SOURCES)
    code = "#include \"n.h\"\nint check_n(void) { return N * sizeof 'a'; }"
    found = [checks(pull.run(language, code))["n"].first[0].base for language in ("c", "cpp")]
    assert found == ["40", "10"]


def test_a_build_that_cannot_run_twice_starts_afresh(tmp_path):
    pull = pushed(tmp_path, FILES, MAKE.replace('"make"', '"mkdir out && make"'), EDITS["source"][0])
    assert checks(pull.run("c", SNIPPET))["sum"].first[0].value == "112"
    assert "Building afresh" in pull.log


def test_two_commits_of_one_pull_request_can_be_compared(tmp_path):
    pull = pushed(tmp_path, FILES, MAKE, EDITS["source"][0])
    commits = {"old": pull.repo.git("rev-parse", "HEAD~1"), "new": pull.head}
    arms = tuple(ArmSpec(name=name, commit=Commit(sha=sha), scope="pr-1") for name, sha in commits.items())
    for _ in range(2):
        (difference,) = checks(pull.run("c", SNIPPET, arms=arms))["sum"].first
        assert (difference.base, difference.value) == ("111", "112")
    assert "make" not in pull.log


def test_bytecode_left_by_the_last_build_does_not_hide_an_edit(tmp_path):
    pull = PullRequest(tmp_path, {"lib.py": "V = 0"}, {"lib.py": "V = 1"}, 'build = "python -m compileall ."')
    code = "import lib\ndef check_v(): return lib.V"
    pull.run("python", code)
    pull.head = pull.repo.commit({"lib.py": "V = 2"})
    assert checks(pull.run("python", code))["v"].first[0].value == "2"


def test_measuring_waits_until_nothing_else_builds_on_the_machine(tmp_path):
    pull, waiting, steps = PullRequest(tmp_path, {}, {}), Event(), []

    def progress(step, detail):
        if detail.startswith("waiting"):
            steps.append(step)
            waiting.set()

    with ThreadPoolExecutor(1) as pool, (tmp_path.parent / "lock").open("w") as other_job:
        fcntl.flock(other_job, fcntl.LOCK_SH)
        job = pool.submit(pull.run, "python", "def bench_a(): pass", progress=progress)
        assert waiting.wait(60)
        assert not job.done()
    assert (steps, list(by_name(job.result()))) == (["measure"], ["a"])


def test_a_makefile_that_misses_the_edit_builds_afresh(tmp_path):
    files = {**FILES, "Makefile": "lib.a:\n\tcc -c a.c b.c c.c\n\tar rc $@ a.o b.o c.o\n"}
    pull = pushed(tmp_path, files, MAKE, EDITS["source"][0])
    assert checks(pull.run("c", SNIPPET))["sum"].first[0].value == "112"
