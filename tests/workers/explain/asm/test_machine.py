import re
import subprocess
import threading

import pytest

from workers.build.sandbox import Access
from workers.build.workspace import Workspace
from workers.explain.asm.diff import changed_pairs
from workers.explain.asm.machine import machine_code
from workers.model.errors import JobError
from workers.model.site import Site

pytestmark = pytest.mark.needs("bwrap", "gcc", "objdump")
both_architectures = pytest.mark.parametrize(
    "prefix",
    [
        pytest.param(f"{arch}-linux-gnu-", marks=pytest.mark.needs(f"{arch}-linux-gnu-gcc"))
        for arch in ("x86_64", "aarch64")
    ],
)

SOURCE = """
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#define KEEP __attribute__((noipa))
int table[64];
double scale = 1.5;
KEEP void use(void *p) { __asm__ volatile("" :: "r"(p) : "memory"); }
KEEP int many(int a, int b, int c, int d, int e, int f, int g, int h, int i, int j) { return a + j + i; }
KEEP int leaf(int x) { return x * 3 + table[x & 63]; }
KEEP int red_zone(int x) { volatile int few[10]; few[x & 7] = x; return few[3]; }
KEEP int small(int x) { char text[40]; use(text); return text[x]; }
KEEP int large(int x) { char text[5000]; use(text); return text[x] + leaf(x); }
KEEP int huge(int x) { char text[200000]; use(text); return text[x]; }
KEEP int pushes(int x) { return many(x, 1, 2, 3, 4, 5, 6, 7, 8, leaf(x)) + 1; }
KEEP int early(int x) { if (x < 3) return 0; char text[300]; use(text); return leaf(x) + small(x) + x; }
KEEP double strings(int x) { printf("%d is the value\\n", x); puts("done"); return x * scale * 3.7; }
KEEP int cases(int x) {
    switch (x) {
    case 0: return leaf(1) + 2; case 1: return small(2) + x; case 2: return many(1,2,3,4,5,6,7,8,9,x) + 1;
    case 3: return large(4) * 3; case 4: return table[9]; case 5: return huge(x) - 1; default: return -1;
    }
}
KEEP int varying(int x) { char text[x]; use(text); return text[0]; }
int main(int count, char **words) { return cases(count) + early(count) + (int)strings(count); }
"""
UNUSED = """
int more[300] = {1}, zeroes[5000];
int puts(const char *), rand(void);
int unused(int x) { puts("another string that shifts the rest"); return more[x] + zeroes[x] + rand() * 0.37; }
"""


@pytest.fixture
def read(tmp_path):
    """Compiles a source, and returns its functions by name."""
    with Workspace(Site(tmp_path / "data"), tmp_path, lambda *_: None, threading.Event()) as workspace:

        def compile_and_read(compiler, source, *flags):
            folder = workspace.folder("built")
            (folder / "a.c").write_text(source)
            subprocess.run([compiler, *flags, "a.c", "-o", "a"], cwd=folder, check=True)
            compile_and_read.folder = folder
            session = workspace.session("PR", Access(read=(folder,)), None, {})
            return {code.name: code for code in machine_code(session, folder, "a", "")}

        yield compile_and_read


@both_architectures
@pytest.mark.parametrize("level", ["-O0", "-O2", "-O2 -fno-omit-frame-pointer"])
def test_figures_match_objdump_and_stack_usage(read, prefix, level):
    functions = read(f"{prefix}gcc", SOURCE, *level.split(), "-fstack-usage")

    def run(tool, *arguments):
        return subprocess.check_output([prefix + tool, *arguments, "a"], cwd=read.folder, text=True)

    usage = re.findall(r":(\w+)\t(\d+)\t(.*)", next(read.folder.glob("*.su")).read_text())
    sizes = {name: int(size, 16) for size, name in re.findall(r" (\w+) T (\w+)", run("nm", "-S"))}
    assert len(usage) == 13
    for name, frame, kind in usage:
        listing = run("objdump", f"--disassemble={name}", "--no-show-raw-insn")
        expected = (listing.count(":\t"), sizes[name], None if kind == "dynamic" else int(frame))
        size = functions[name].size
        assert (size.instructions, size.code_bytes, size.frame_bytes) == expected, name


@both_architectures
@pytest.mark.parametrize("flags", ["-pie", "-fno-pie -no-pie", "-shared -fPIC"])
def test_an_unused_function_changes_no_other(read, prefix, flags):
    # Without sections of their own, Arm64 reaches variables by their distance from the file's first.
    how = ("-O2", "-fdata-sections", *flags.split())
    before, after = (read(f"{prefix}gcc", source, *how).values() for source in (SOURCE, UNUSED + SOURCE))

    _, pairs = changed_pairs(before, after)

    assert [(old, new.name) for old, new in pairs] == [(None, "unused")]


@both_architectures
@pytest.mark.parametrize(
    ("old", "new", "function"),
    [("x * 3 +", "x * 5 +", "leaf"), ("leaf(1)", "small(1)", "cases"), ("x * scale", "x * other", "strings")],
)
def test_another_constant_callee_or_variable_is_a_change(read, prefix, old, new, function):
    source = "double other = 2;" + SOURCE
    before, after = (
        read(f"{prefix}gcc", text, "-O2", "-fdata-sections") for text in (source, source.replace(old, new))
    )

    assert [code.name for _, code in changed_pairs(before.values(), after.values())[1]] == [function]


def test_a_cold_part_belongs_to_its_function(read):
    source = (
        """
        int printf(const char *, ...);
        __attribute__((noinline COLD)) void complain(int x) { printf("%d", x); }
        int main(int x) { if (x > 9) { complain(x); complain(x * 7); return 4; } return 0; }
    """.replace("main", "work")
        + "int main(void) { return 0; }"
    )
    plain, split = (read("gcc", source, "-O2", f"-DCOLD={cold}") for cold in ("", ",cold"))

    assert "work.cold" not in split
    assert plain["work"].size.cold_bytes == 0 < split["work"].size.cold_bytes
    assert split["work"].size.code_bytes < plain["work"].size.code_bytes
    assert "<complain>" in split["work"].text.partition("; cold part")[2]


@pytest.mark.parametrize(("flag", "cause"), [("-s", "no symbols"), ("-c", "not a program or shared library")])
def test_a_file_that_cannot_be_read_says_why(read, flag, cause):
    with pytest.raises(JobError, match=cause):
        read("gcc", SOURCE, flag)
