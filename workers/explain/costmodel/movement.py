"""The cells that convert a type or move its lanes: casts, shuffles, inserts and extracts."""

from collections.abc import Callable, Iterator

from workers.explain.costmodel.ir import FLOATS, INTEGERS, Cell, Operation, Type, call, cell
from workers.model.costmodel import Group

# The source of result lane `at`, given each operand's lanes. The second operand's follow the first's.
SHUFFLES: dict[str, Callable[[int, int], int]] = {
    "identity": lambda at, lanes: at,
    "splat first": lambda at, lanes: 0,
    "splat last": lambda at, lanes: lanes - 1,
    "reverse": lambda at, lanes: (lanes - 1 - at) % (2 * lanes),
    "swap pairs": lambda at, lanes: at ^ 1,
    "rotate": lambda at, lanes: (at + 1) % lanes,
    "splice": lambda at, lanes: at + lanes // 2,
    "blend": lambda at, lanes: at + at % 2 * lanes,
    "zip1": lambda at, lanes: at // 2 + at % 2 * lanes,
    "zip2": lambda at, lanes: (at + lanes) // 2 + at % 2 * lanes,
    "uzp1": lambda at, lanes: 2 * at,
    "uzp2": lambda at, lanes: 2 * at + 1,
    "trn1": lambda at, lanes: at // 2 * 2 + at % 2 * lanes,
    "trn2": lambda at, lanes: at // 2 * 2 + 1 + at % 2 * lanes,
    "scatter": lambda at, lanes: at * at * 3 + at * 5 // 2 + 1,
}


def cast_cells(kind: Type) -> Iterator[Cell]:
    for target in map(kind.of, (*INTEGERS, *FLOATS)):
        group: Group = "castint" if {kind.element, target.element} <= {*INTEGERS} else "castfp"
        for name in _casts(kind, target):
            operation = Operation(str(target), f"{name} {kind} %a to {target}")
            if name.endswith(".sat"):
                operation = call(target, f"{name}.{target.mangled}.{kind.mangled}", (kind, "%a"))
            yield cell(group, (name, f"to {target.element}"), (kind,), operation)


def lane_cells(kind: Type) -> Iterator[Cell]:
    assert kind.lanes
    for variant, index in (("lane 0", "0"), ("lane 1", "1"), ("variable lane", "%b")):
        lane = [Type("i32")] if index == "%b" else []
        extract = Operation(kind.element, f"extractelement {kind} %a, i32 {index}")
        yield cell("vec", ("extractelement", variant), (kind, *lane), extract)
        insert = Operation(
            str(kind), f"insertelement {kind} %a, {kind.element} %{'c' if lane else 'b'}, i32 {index}"
        )
        yield cell("vec", ("insertelement", variant), (kind, *lane, Type(kind.element)), insert)
    if kind.scalable:
        yield _shuffle(kind, "splat first", kind, "zeroinitializer")
        return
    for name, source in SHUFFLES.items():
        for width, lanes in (
            ("", kind.lanes),
            (", half width", kind.lanes // 2),
            (", double width", kind.lanes * 2),
        ):
            if lanes > 1:
                mask = Type("i32").listed([source(at, kind.lanes) % (2 * kind.lanes) for at in range(lanes)])
                yield _shuffle(kind, name + width, Type(kind.element, lanes), mask)


def _shuffle(kind: Type, variant: str, result: Type, mask: str) -> Cell:
    operation = Operation(str(result), f"shufflevector {kind} %a, {kind} %b, {result.of('i32')} {mask}")
    return cell("vec", ("shufflevector", variant), (kind, kind), operation)


def _casts(source: Type, target: Type) -> tuple[str, ...]:
    from_float, to_float = source.element in FLOATS, target.element in FLOATS
    if from_float != to_float:
        return ("fptosi", "fptoui", "fptosi.sat", "fptoui.sat") if from_float else ("sitofp", "uitofp")
    if target.element_bits > source.element_bits:
        return ("fpext",) if from_float else ("sext", "zext")
    if target.element_bits < source.element_bits:
        return ("fptrunc",) if from_float else ("trunc",)
    return ()
