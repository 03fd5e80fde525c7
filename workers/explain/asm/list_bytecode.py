"""Prints the functions of Python files as JSON lines, without running them.

It runs as a script under the interpreter that is being compared, on the standard library alone.
"""

from __future__ import annotations

import dis
import inspect
import json
import sys
from collections.abc import Iterator
from pathlib import Path
from types import CodeType

POINTER_BYTES = 8


def functions(code: CodeType, prefix: str) -> Iterator[tuple[str, CodeType]]:
    for inner in code.co_consts:
        if isinstance(inner, CodeType):
            # The body of a class is set-up, like that of a module.
            if inner.co_flags & inspect.CO_OPTIMIZED:
                yield prefix + inner.co_name, inner
            yield from functions(inner, f"{prefix}{inner.co_name}.")


def describe(code: CodeType) -> dict[str, object]:
    listed = list(dis.get_instructions(code))
    jumps = {*dis.hasjrel, *dis.hasjabs}
    targets = sorted({each.argval for each in listed if each.opcode in jumps})
    labels = {offset: f".L{number}" for number, offset in enumerate(targets, 1)}
    lines = []
    for each in listed:
        if each.offset in labels:
            lines.append(f"{labels[each.offset]}:")
        if each.opcode in jumps:
            argument = labels[each.argval]
        elif isinstance(each.argval, CodeType):
            argument = f"<{each.argval.co_name}>"
        else:
            argument = each.argrepr or ("" if each.arg is None else str(each.arg))
        if each.opname != "EXTENDED_ARG":
            lines.append(f"{each.opname:20} {argument}".rstrip())
    slots = code.co_stacksize + len({*code.co_varnames, *code.co_cellvars, *code.co_freevars})
    size = {
        "instructions": len(listed),
        "code_bytes": len(code.co_code),
        "frame_bytes": POINTER_BYTES * slots,
    }
    return {"text": "\n".join(lines), "size": size}


def main() -> None:
    for shown, path in zip(sys.argv[1::2], sys.argv[2::2]):  # noqa: B905
        try:
            module = compile(Path(path).read_bytes(), shown, "exec", dont_inherit=True)
        # A checkout may hold templates, and files for other versions of Python.
        except (SyntaxError, ValueError):
            continue
        for name, code in functions(module, ""):
            print(json.dumps({"name": name, "file": shown, **describe(code)}))


if __name__ == "__main__":
    main()
