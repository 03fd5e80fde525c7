"""The suite's program reports the address of a function as if it were a time, which shows each layout."""

import pytest

from tests.workers.measure.suite.jobs import by_name, compare, notes, suite

pytestmark = pytest.mark.needs("cc", "make", "bwrap")

MAIN = r"""
#include <stdio.h>
int work(int);
int main(int count, char **words) {
    printf("name,value,unit\nplace,%lu,ns\ntime,%d,ns\n", 1 + (unsigned long)work % 4096, work(count));
}
"""
WORK = "int work(int count) {{ return count * {}; }}"
MAKEFILE = "bench: main.o work.o\n\t$(CC) $(LDFLAGS) -o $@ $^\n"
CMAKE = """
cmake_minimum_required(VERSION 3.16)
project(bench C)
add_library(work work.c)
add_executable(bench main.c)
target_link_libraries(bench work)
"""


def measure(tmp_path, build, run="./bench", relink=None, factor=105, **options):
    main = {"main.c": MAIN, "work.c": WORK.format(100), "Makefile": MAKEFILE, "CMakeLists.txt": CMAKE}
    settings = f"build = '{build}'\n" + (f"relink = '{relink}'" if relink else "")
    config = suite(run, "csv", settings)
    return compare(tmp_path, main, {"work.c": WORK.format(factor)}, config, budget_seconds=20, **options)


def layouts(results):
    return len(set(by_name(results)["place ns"].samples))


@pytest.mark.parametrize(
    "how",
    [
        {"build": "make"},
        {"build": "true", "run": "make -s && ./bench"},
        pytest.param(
            {"build": "cmake -B build && cmake --build build", "run": "build/bench"},
            marks=pytest.mark.needs("cmake"),
        ),
        {"build": "make && mv bench copy", "run": "./copy", "relink": "make && mv bench copy"},
    ],
    ids=["make", "built by the command", "CMake", "relink"],
)
def test_both_sides_share_a_new_layout_in_every_round(tmp_path, how):
    results = measure(tmp_path, **how)
    rows = by_name(results)
    assert layouts(results) > 1 and rows["place ns"].samples == rows["place ns"].base_samples
    assert rows["time ns"].verdict == "slower"
    assert notes(results) == {"measure.layout_varied"}


@pytest.mark.parametrize(
    "how",
    [
        {"build": "make && cp bench copy", "run": "./copy"},
        {"build": "make && rm work.o"},
        {"build": "make", "relink": "true"},
        {"build": "/usr/bin/cc -c main.c work.c && make"},
        {"build": "make", "run": "cc main.o work.o -o bench && ./bench"},
        {"build": "make main.o work.o", "run": "cc main.o work.o -o $TMPDIR/bench && $TMPDIR/bench"},
    ],
    ids=[
        "copied",
        "objects gone",
        "idle relink",
        "other compiler",
        "linked by every run",
        "linked elsewhere",
    ],
)
def test_a_small_change_is_withheld_where_the_layout_cannot_be_varied(tmp_path, how):
    results = measure(tmp_path, **how)
    assert layouts(results) == 1 and by_name(results)["time ns"].doubt == "layout"
    assert "measure.layout_fixed" in notes(results)


@pytest.mark.parametrize("how", [{"factor": 100}, {"layout": False}], ids=["same code", "-layout off"])
def test_nothing_is_linked_again_without_need(tmp_path, how):
    results = measure(tmp_path, "make", **how)
    assert layouts(results) == 1 and not notes(results)
