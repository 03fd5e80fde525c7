"""Linker scripts that put each function and variable in a random place.

Both arms of a pair get the same script, with room for the larger version of everything. So they share their
luck, and over many pairs every layout effect averages out.
"""

import hashlib
import re
from collections import Counter
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field

CACHE_LINE = 64
PAGE = 4096
MAX_OFFSET = 8 * PAGE
MAX_GAP_LINES = 3
# Input sections by prefix, and the output section that their shuffled group goes before.
GROUPS = {".text": ".text", ".rodata": ".rodata", ".data": ".data", ".bss": ".bss"}
# Cold code stays apart, and relocated constants must stay in their protected segment.
LEFT_ALONE = (".text.unlikely", ".text.startup", ".text.exit", ".data.rel.ro", ".rodata.str", ".rodata.cst")
MAP_BODY = "Linker script and memory map"
MAP_ENTRY = re.compile(r"^ (\.[\w.$]+)\s+0x[0-9a-f]+ +0x([0-9a-f]+) (\S.*)$", re.MULTILINE)
# Above this share of code in plain .text, the compiler ignored the flags that split it by function.
MAX_FIXED_SHARE = 0.2


@dataclass(frozen=True)
class Sections:
    """The input sections of a linked program."""

    names: tuple[str, ...]
    # Whether the project's code is split finely enough for shuffling to mean anything.
    movable: bool
    sizes: Mapping[str, int] = field(default_factory=dict)


def merged(programs: Collection[Sections]) -> Sections:
    """A layout of these sections fits each of the programs."""
    names = sorted({name for program in programs for name in program.names})
    sizes = {name: max(program.sizes.get(name, 0) for program in programs) for name in names}
    return Sections(tuple(names), all(program.movable for program in programs), sizes)


def map_flags(destination: str) -> list[str]:
    # Only GNU ld writes the map that `read_map` knows, and the other linkers differ on INSERT.
    return ["-fuse-ld=bfd", "-Wl,--gc-sections", f"-Wl,-Map={destination}"]


def script_flags(script: str) -> list[str]:
    return ["-fuse-ld=bfd", "-Wl,--gc-sections", f"-Wl,-T,{script}"]


def read_map(text: str, not_project: Collection[str] = ()) -> Sections:
    """`not_project` holds the starts of the paths of objects that are not the measured project's."""
    sizes: Counter[str] = Counter()
    split = fixed = 0
    for name, size, origin in MAP_ENTRY.findall(text.partition(MAP_BODY)[2]):
        if name.startswith(tuple(f"{prefix}." for prefix in GROUPS)) and not name.startswith(LEFT_ALONE):
            sizes[name] += -(-int(size, 16) // CACHE_LINE) * CACHE_LINE
        if not origin.startswith(("/usr/", "/lib/", *not_project)):
            fixed += int(size, 16) if name == ".text" else 0
            split += int(size, 16) if name.startswith(".text.") else 0
    return Sections(tuple(sorted(sizes)), bool(sizes) and fixed <= MAX_FIXED_SHARE * (fixed + split), sizes)


def script(sections: Sections, seed: int) -> str:
    places = sorted((_draw(seed, name), name) for name in sections.names)
    parts = []
    for prefix, before in GROUPS.items():
        members = [(draw, name) for draw, name in places if name.startswith(f"{prefix}.")]
        if not members:
            continue
        offset = _draw(seed, prefix) % (MAX_OFFSET // CACHE_LINE) * CACHE_LINE
        lines = []
        for draw, name in members:
            offset += draw % (MAX_GAP_LINES + 1) * CACHE_LINE
            # An alignment wider than a cache line can still push a section past its place.
            lines.append(f". = MAX(., {offset}); *({name})")
            offset += sections.sizes.get(name, 0)
        body = "\n".join(lines)
        parts.append(
            f"SECTIONS {{ {prefix}.shuffled : ALIGN({PAGE}) {{\n{body}\n}} }} INSERT BEFORE {before};\n"
        )
    return "".join(parts)


def _draw(seed: int, name: str) -> int:
    return int.from_bytes(hashlib.blake2b(f"{seed} {name}".encode(), digest_size=6).digest())
