import re
import subprocess

import pytest

from workers.build import layout
from workers.build.compiler_wrappers import LAYOUT_FLAGS

MAP = """Discarded input sections
 .text.unused   0x0000000000000000       0x10 lib.o
Linker script and memory map
 .text          0x0000000000001040       0x22 /usr/lib/crt1.o
 .text.short    0x0000000000001080       0x40 lib.o
 .text.a_name_too_long_for_its_line
                0x00000000000010c0       0x40 lib.o
 .text.unlikely.cold
                0x0000000000001100       0x10 lib.o
 .bss.counter   0x0000000000004000        0x8 lib.o
"""


def order(names, seed):
    return re.findall(r"\*\((.*?)\)", layout.script(layout.Sections(tuple(names), True), seed))


def test_the_map_gives_the_live_sections_but_not_cold_code():
    sections = layout.read_map(MAP)
    assert sections.names == (".bss.counter", ".text.a_name_too_long_for_its_line", ".text.short")
    assert sections.movable
    assert not layout.read_map(MAP + " .text   0x2000  0x900 libbig.a(big.o)\n").movable


def test_a_new_function_or_link_order_leaves_the_others_in_order():
    names = [f".text.f{number}" for number in range(30)]
    with_new = order([".text.new", *reversed(names)], 5)
    assert [name for name in with_new if name != ".text.new"] == order(names, 5) != order(names, 6)


@pytest.mark.needs("cc", "nm")
def test_a_function_that_grows_or_is_added_moves_no_other(tmp_path):
    functions = "".join(f"int f{n}(int x) {{ return x + {n}; }}\n" for n in range(8))
    main = (
        "int table[9]; int main(int x) { return "
        + " + ".join(f"f{n}(x)" for n in range(8))
        + " + table[x]; }"
    )
    grown = functions.replace("return x + 3", '__asm__(".skip 300, 0"); return added(x)')
    (tmp_path / "a.c").write_text(functions + main)
    (tmp_path / "b.c").write_text("int added(int x) { return x; }\n" + grown + main)

    def addresses(name, flags):
        subprocess.run(["cc", *LAYOUT_FLAGS, f"{name}.c", *flags, "-o", name], cwd=tmp_path, check=True)
        listing = subprocess.run(["nm", tmp_path / name], capture_output=True, text=True).stdout
        return re.findall(r"^(\w+) \w (f\d|main|table)$", listing, re.MULTILINE)

    for name in "ab":
        addresses(name, layout.map_flags(f"{name}.map"))
    sections = layout.merged([layout.read_map((tmp_path / f"{name}.map").read_text()) for name in "ab"])
    seen = []
    for seed in (1, 2):
        (tmp_path / "layout.ld").write_text(layout.script(sections, seed))
        seen += [addresses(name, layout.script_flags("layout.ld")) for name in "ab"]
    assert len(seen[0]) == 10
    assert seen[0] == seen[1] != seen[2] == seen[3]
