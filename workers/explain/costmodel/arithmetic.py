"""The integer and floating-point cells of one type."""

from collections.abc import Iterator
from dataclasses import dataclass

from workers.explain.costmodel.ir import Cell, Operation, Type, call, cell
from workers.model.costmodel import Group

INTEGER_OPERATORS = "add sub mul and or xor shl lshr ashr sdiv udiv srem urem"
INTEGER_INTRINSICS = "smin smax umin umax sadd.sat uadd.sat ssub.sat usub.sat sshl.sat ushl.sat"
INTEGER_PREDICATES = "eq ne slt sle sgt sge ult ule ugt uge"
FLOAT_OPERATORS = "fadd fsub fmul fdiv frem"
FLOAT_INTRINSICS = "minnum maxnum minimum maximum copysign pow"
FLOAT_UNARY = "fabs sqrt ceil floor trunc rint nearbyint round roundeven exp exp2 log log2 sin cos"
FLOAT_PREDICATES = "oeq one olt ole ogt oge ord ueq une ult ule ugt uge uno"


@dataclass(frozen=True)
class _Operand:
    """One form of an instruction's second operand."""

    variant: str
    value: str
    parameters: tuple[Type, ...] = ()
    before: tuple[str, ...] = ()


def integer_cells(kind: Type) -> Iterator[Cell]:
    operands = _operands(kind, {"constant": 7, "power of two": 4})
    if kind.lanes and kind.fixed_vector:
        operands.append(
            _Operand("mixed constants", kind.listed([3 + lane % 5 for lane in range(kind.lanes)]))
        )
    yield from _binary("int", kind, INTEGER_OPERATORS, INTEGER_INTRINSICS, operands)
    first, mangled = (kind, "%a"), kind.mangled
    for name, funnel in (("rotl", "fshl"), ("rotr", "fshr")):
        for operand in operands:
            rotate = call(kind, f"{funnel}.{mangled}", first, first, (kind, operand.value))
            yield cell("int", (name, operand.variant), (kind, *operand.parameters), rotate, operand.before)
    for name in ("fshl", "fshr"):
        yield from _ternary("int", kind, name, 7)
    for name in ("sadd", "uadd", "ssub", "usub", "smul", "umul"):
        for operand in operands[:2]:
            checked = f"{name}.with.overflow"
            both = call(
                f"{{ {kind}, {kind.of('i1')} }}", f"{checked}.{mangled}", first, (kind, operand.value)
            )
            yield cell("int", (checked, operand.variant), (kind, *operand.parameters), both)
    for name in ("smul.fix", "umul.fix", "smul.fix.sat", "umul.fix.sat"):
        product = call(kind, f"{name}.{mangled}", first, (kind, "%b"), ("i32", 3))
        yield cell("int", (name, "variables"), (kind, kind), product)
    unary = {
        "neg": Operation(str(kind), f"sub {kind} zeroinitializer, %a"),
        "not": Operation(str(kind), f"xor {kind} %a, {kind.uniform(-1)}"),
        **{name: call(kind, f"{name}.{mangled}", first, ("i1", "false")) for name in ("abs", "ctlz", "cttz")},
        **{name: call(kind, f"{name}.{mangled}", first) for name in ("ctpop", "bitreverse", "bswap")},
    }
    for name, operation in unary.items():
        if name != "bswap" or kind.element_bits > 8:
            yield cell("int", (name, "variable"), (kind,), operation)
    yield from _comparisons("int", kind, "icmp", INTEGER_PREDICATES)
    for name in ("add", "mul", "and", "or", "xor", "smin", "smax", "umin", "umax") if kind.lanes else ():
        reduction = call(kind.element, f"vector.reduce.{name}.{mangled}", first)
        yield cell("int", (f"reduce.{name}", "variable"), (kind,), reduction)


def float_cells(kind: Type) -> Iterator[Cell]:
    yield from _binary("fp", kind, FLOAT_OPERATORS, FLOAT_INTRINSICS, _operands(kind, {"constant": 3.0}))
    yield cell("fp", ("fneg", "variable"), (kind,), Operation(str(kind), f"fneg {kind} %a"))
    for name in FLOAT_UNARY.split():
        yield cell("fp", (name, "variable"), (kind,), call(kind, f"{name}.{kind.mangled}", (kind, "%a")))
    for name in ("fma", "fmuladd"):
        yield from _ternary("fp", kind, name, 3.0)
    yield from _comparisons("fp", kind, "fcmp", FLOAT_PREDICATES)
    identities = {"fadd": [(kind.element, -0.0)], "fmul": [(kind.element, 1.0)], "fmin": [], "fmax": []}
    for name, start in identities.items() if kind.lanes else ():
        for variant, flags in (("strict", ""), ("fast", "fast ")):
            intrinsic = f"vector.reduce.{name}.{kind.mangled}"
            reduction = call(kind.element, intrinsic, *start, (kind, "%a"), flags=flags)
            yield cell("fp", (f"reduce.{name}", variant), (kind,), reduction)


def _operands(kind: Type, constants: dict[str, float]) -> list[_Operand]:
    operands = [_Operand("variables", "%b", (kind,))]
    operands += [_Operand(variant, kind.uniform(value)) for variant, value in constants.items()]
    if kind.lanes:
        spread = (
            f"%lane = insertelement {kind} poison, {kind.element} %b, i32 0",
            f"%splat = shufflevector {kind} %lane, {kind} poison, {kind.of('i32')} zeroinitializer",
        )
        operands.append(_Operand("splat", "%splat", (Type(kind.element),), spread))
    return operands


def _binary(
    group: Group, kind: Type, operators: str, intrinsics: str, operands: list[_Operand]
) -> Iterator[Cell]:
    for name in (*operators.split(), *intrinsics.split()):
        for operand in operands:
            operation = Operation(str(kind), f"{name} {kind} %a, {operand.value}")
            if name in intrinsics.split():
                operation = call(kind, f"{name}.{kind.mangled}", (kind, "%a"), (kind, operand.value))
            yield cell(group, (name, operand.variant), (kind, *operand.parameters), operation, operand.before)


def _ternary(group: Group, kind: Type, name: str, constant: float) -> Iterator[Cell]:
    for variant, third, count in (("variables", "%c", 3), ("constant", kind.uniform(constant), 2)):
        operation = call(kind, f"{name}.{kind.mangled}", (kind, "%a"), (kind, "%b"), (kind, third))
        yield cell(group, (name, variant), [kind] * count, operation)


def _comparisons(group: Group, kind: Type, compare: str, predicates: str) -> Iterator[Cell]:
    mask = str(kind.of("i1"))
    for name in (f"{compare} {predicate}" for predicate in predicates.split()):
        test = f"{name} {kind} %a, %b"
        yield cell(group, (name, "variables"), (kind, kind), Operation(mask, test))
        yield cell(group, (name, "zero"), (kind,), Operation(mask, f"{name} {kind} %a, zeroinitializer"))
        choice = Operation(str(kind), f"select {mask} %test, {kind} %c, {kind} %d")
        yield cell(group, (name, "select"), [kind] * 4, choice, [f"%test = {test}"])
