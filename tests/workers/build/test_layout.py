import re

from workers.build import layout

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
