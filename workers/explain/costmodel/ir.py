"""Small LLVM IR functions, in the spelling that every release since 14 reads."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from workers.model.costmodel import Group

INTEGERS = ("i8", "i16", "i32", "i64")
FLOATS = ("half", "bfloat", "float", "double")
_MANGLED = {"half": "f16", "bfloat": "bf16", "float": "f32", "double": "f64"}


@dataclass(frozen=True)
class Type:
    element: str
    # None is a scalar.
    lanes: int | None = None
    scalable: bool = False

    def __str__(self) -> str:
        return f"<{'vscale x ' * self.scalable}{self.lanes} x {self.element}>" if self.lanes else self.element

    @property
    def mangled(self) -> str:
        shape = f"{'nx' * self.scalable}v{self.lanes}" if self.lanes else ""
        return shape + _MANGLED.get(self.element, self.element)

    @property
    def element_bits(self) -> int:
        return int(_MANGLED.get(self.element, self.element).lstrip("ibf"))

    @property
    def bits(self) -> int:
        return self.element_bits * (self.lanes or 1)

    @property
    def fixed_vector(self) -> bool:
        return bool(self.lanes) and not self.scalable

    def of(self, element: str) -> "Type":
        return replace(self, element=element)

    def listed(self, values: Sequence[object]) -> str:
        return f"<{', '.join(f'{self.element} {value}' for value in values)}>"

    def uniform(self, value: object) -> str:
        """A constant with this value in every lane."""
        if not self.lanes:
            return str(value)
        if not self.scalable:
            return self.listed([value] * self.lanes)
        first = f"insertelement ({self} poison, {self.element} {value}, i32 0)"
        return f"shufflevector ({self} {first}, {self} poison, {self.of('i32')} zeroinitializer)"


@dataclass(frozen=True)
class Cell:
    group: Group
    instruction: str
    variant: str
    type: Type
    # Named %a, %b and so on.
    parameters: tuple[Type, ...]
    # The type of %r, which is returned.
    result: str
    body: tuple[str, ...]
    declaration: str = ""

    def function(self, name: str) -> str:
        parameters = ", ".join(
            f"{kind} %{letter}" for kind, letter in zip(self.parameters, "abcd", strict=False)
        )
        lines = "".join(f"  {line}\n" for line in (*self.body, f"ret {self.result} %r"))
        return f"define {self.result} @{name}({parameters}) nounwind {{\n{lines}}}\n"


@dataclass(frozen=True)
class Operation:
    """The instruction that makes %r."""

    result: str
    text: str
    declaration: str = ""


def call(result: object, intrinsic: str, *arguments: tuple[object, object], flags: str = "") -> Operation:
    """Each argument is a type and a value."""
    values = ", ".join(f"{kind} {value}" for kind, value in arguments)
    kinds = ", ".join(str(kind) for kind, _ in arguments)
    name = f"{result} @llvm.{intrinsic}"
    return Operation(str(result), f"call {flags}{name}({values})", f"declare {name}({kinds})\n")


def cell(
    group: Group,
    names: tuple[str, str],
    parameters: Sequence[Type],
    operation: Operation,
    before: Sequence[str] = (),
) -> Cell:
    """`names` are the instruction and the variant. The first parameter's type is the cell's."""
    body = (*before, f"%r = {operation.text}")
    return Cell(
        group, *names, parameters[0], tuple(parameters), operation.result, body, operation.declaration
    )


def module(cells: Sequence[Cell]) -> str:
    """The functions are named f0, f1 and so on."""
    functions = (each.function(f"f{number}") for number, each in enumerate(cells))
    return "".join([*functions, *dict.fromkeys(each.declaration for each in cells)])
