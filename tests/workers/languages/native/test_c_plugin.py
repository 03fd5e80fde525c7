import pytest

from tests.workers.engine import PullRequest, by_name, checks, note_kinds
from workers.model.spec import ArmSpec

pytestmark = pytest.mark.needs("cc", "c++")

LOOP = "unsigned long mix(unsigned long x, int n) { while (n-- > 0) x = x * x + 3; return x; }\n"
MAIN = {
    "src/mix.c": LOOP + "int main(void) { return 0; }\n",
    "include/mix.h": "unsigned long mix(unsigned long, int);\n",
}
CHANGE = {"src/mix.c": LOOP.replace("{ while", "{ n *= 10; while") + "int added(void) { return 1; }\n"}
SOURCES = '[snippets.c]\nsources = ["src/*.c"]\n'
SNIPPET = '#include "mix.h"\nPARAMS(n, 0, 500);\nunsigned long bench_mix(int n) { return mix(1, n) & 0; }\n'


@pytest.fixture
def pull(tmp_path):
    return PullRequest(tmp_path, MAIN, CHANGE, SOURCES)


def test_each_side_is_built_from_its_own_sources_in_varied_layouts(pull):
    results = pull.run("c", SNIPPET, filters=("*500*",), budget_seconds=30)
    assert (by_name(results)["mix"].verdict, note_kinds(results)) == ("slower", ["measure.layout_varied"])


def test_results_and_arguments_are_kept_from_the_optimiser(pull):
    code = LOOP.replace("unsigned long mix", "static unsigned long own")
    code += "PARAMS(n, 100000);\nunsigned long bench_own(int n) { return own(2, n); }"
    assert by_name(pull.run("c", code))["own"].value > 10_000


def test_layouts_move_functions_and_layout_off_does_not(pull):
    code = """#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>
#include "mix.h"
void setup(void) {
    long seen = 0, here = (char *)mix - (char *)setup;
    FILE *file = chdir(getenv("HOME")) ? 0 : fopen("place", "a+");
    if (fscanf(file, "%ld", &seen) == 1 && seen != here) abort();
    fprintf(file, "%ld ", here);
    fclose(file);
}
void bench_a(void) {}
"""
    arms = pull.arms()[:1]
    assert by_name(pull.run("c", code, arms=arms, layout=False, budget_seconds=30))["a"].value > 0
    assert "Aborted" in pull.run("c", code, arms=arms, budget_seconds=30).failure.message


def test_a_benchmark_that_links_on_one_side_only_leaves_the_rest_running(pull):
    rows = by_name(pull.run("c", SNIPPET + "int added(void);\nint bench_added(void) { return added(); }"))
    assert rows["mix"].ratio > 0
    assert (rows["added"].base, rows["added"].value > 0) == (None, True)
    assert "cannot run on Main: it does not compile" in rows["added"].problem
    assert "undefined reference to `added'" in rows["added"].problem


def test_an_error_points_at_the_snippets_line(pull):
    failure = pull.run("c", "\n\nint bench_a(void) { return nope; }").failure
    assert failure.step == "build"
    assert "snippet.c:3:28: error" in failure.excerpt


def test_c_results_are_compared(pull):
    code = """#include "mix.h"
PARAMS_RANGE(n, 0, 3);
static unsigned long buffer[2];
unsigned long check_number(int n) { return mix(1, n); }
double check_double(void) { return mix(1, 1) == 4 ? 0.0 : -0.0; }
const char *check_string(void) { return mix(1, 1) == 4 ? "a\\n" : "b"; }
benchbot_bytes check_bytes(void) { buffer[1] = mix(1, 1); return BYTES(buffer, sizeof buffer); }
void *check_pointer(void) { return buffer; }
struct two { long a, b; } bench_struct(void) { return (struct two){1, 2}; }
"""
    found = checks(pull.run("c", code))
    outcomes = {name: (check.differing, check.unchecked) for name, check in found.items()}
    assert outcomes == {
        "number": (2, 0),
        "double": (1, 0),
        "string": (1, 0),
        "bytes": (1, 0),
        "pointer": (0, 1),
        "struct": (0, 1),
    }
    assert (found["string"].first[0].base, found["string"].first[0].value) == ('"a\\x0a"', '"b"')


def test_cpp_containers_and_exceptions_are_compared(pull):
    code = """#include <map>
#include <stdexcept>
#include <string>
#include <vector>
extern "C" unsigned long mix(unsigned long, int);
PARAMS(key, "k");
auto bench_map(const std::string &key) {
    return std::map<std::string, std::vector<bool>>{{key, {mix(1, 1) == 4}}};
}
auto bench_void() {}
int check_throws() { if (mix(1, 1) != 4) throw std::runtime_error("no"); return 1; }
"""
    found = checks(pull.run("cpp", code))
    assert (found["map"].first[0].base, found["map"].first[0].value) == (
        '[("k", [true])]',
        '[("k", [false])]',
    )
    assert found["throws"].first[0].value == 'fails: exception: "no"'


@pytest.mark.parametrize(
    ("build", "library", "note"),
    [
        ("cc -O2 -c src/mix.c && ar rc libmix.a mix.o", "libmix.a", "measure.layout_varied"),
        ("/usr/bin/cc -O2 -c src/mix.c && ar rc libmix.a mix.o", "libmix.a", "measure.layout_fixed"),
        ("cc -O2 -shared -fPIC src/mix.c -o libmix.so", "libmix.so", "measure.layout_fixed"),
    ],
)
def test_a_library_that_cannot_be_moved_is_said_to_be_fixed(pull, build, library, note):
    pull.config = f'build = "{build}"\n[snippets.c]\nlibraries = ["{library}"]\n'
    results = pull.run("c", SNIPPET)
    assert by_name(results)["mix"].ratio > 0
    assert [kind for kind in note_kinds(results) if "layout" in kind] == [note]


@pytest.mark.needs("clang")
def test_runtimes_name_compilers(pull):
    arms = tuple(
        pull.arms()[0].model_copy(update={"name": name, "runtime": name}) for name in ("gcc", "clang")
    )
    results = pull.run("c", SNIPPET, arms=arms)
    assert by_name(results)["mix"].outputs == "same"
    assert ["clang" in arm.toolchain for arm in results.arms] == [False, True]
    missing = pull.run("c", SNIPPET, arms=(ArmSpec(name="x", runtime="rm"),))
    assert "no compiler called rm" in missing.failure.message


@pytest.mark.needs("aarch64-linux-gnu-gcc", "aarch64-linux-gnu-g++", "qemu-aarch64")
@pytest.mark.parametrize("language", ["c", "cpp"])
def test_emulated_arm64_compares_outputs_and_gives_no_timing_verdict(pull, language):
    linkage = 'extern "C"' if language == "cpp" else ""
    code = f"#ifndef __aarch64__\n#error\n#endif\n{linkage} unsigned long mix(unsigned long, int);\n"
    results = pull.run(
        language, code + "unsigned long bench_mix(void) { return mix(1, 2); }", emulate="aarch64"
    )
    row = by_name(results)["mix"]
    assert (results.machine.emulated, row.outputs, row.verdict, row.ratio) == (True, "differ", None, None)
    assert "only C and C++" in pull.run("python", "", emulate="aarch64").failure.message


def test_keep_leaves_the_workspace_and_publishes_the_binaries(pull):
    (note,) = (note for note in pull.run("c", SNIPPET, keep=True).notes if note.kind == "measure.kept")
    assert "added" in (pull.folder / note.args["folder"] / "PR/src/mix.c").read_text()
    assert (pull.out / "binaries/Main/snippet").read_bytes().startswith(b"\x7fELF")


def test_the_projects_shared_library_is_loaded_and_not_the_systems(tmp_path):
    config = 'build = "cc -shared -fPIC z.c -Wl,-soname,libz.so.1 -o libz.so.1 && cp libz.so.1 libz.so"\n'
    config += '[snippets.c]\nlibraries = ["-L.", "-lz"]\n'
    sides = [{"z.c": f"long zlibCompileFlags(void) {{ return {value}; }}"} for value in (1, 2)]
    code = "long zlibCompileFlags(void);\nlong check_z(void) { return zlibCompileFlags(); }"
    (difference,) = checks(PullRequest(tmp_path, *sides, config).run("c", code))["z"].first
    assert (difference.base, difference.value) == ("1", "2")


@pytest.mark.parametrize("language", ["c", "cpp"])
def test_strict_and_old_flags_and_any_parameter_name_work(pull, language):
    pull.config = '[snippets.c]\nflags = ["-std=c99", "-std=c++11", "-Wmissing-declarations", "-Werror"]\n'
    code = "PARAMS(bytes, 1);\nPARAMS(calls, 2);\nint bench_a(int bytes, int calls) { return bytes + calls; }"
    assert by_name(pull.run(language, code))["a"].outputs == "same"


def test_a_malformed_glob_is_named(pull):
    pull.config = SOURCES.replace("*", "**")
    assert "as in src/**/*.c" in pull.run("c", SNIPPET).failure.message
