"""The targets that cells are compiled for, and the cells of each."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from workers.explain.costmodel.arithmetic import float_cells, integer_cells
from workers.explain.costmodel.ir import FLOATS, INTEGERS, Cell, Type
from workers.explain.costmodel.movement import cast_cells, lane_cells
from workers.model.costmodel import ConfigurationName

LANES = (2, 4, 8, 16, 32, 64)
MAX_CAST_LANES = 16
SCALABLE_BITS = range(64, 257)
AVX512 = "+avx512f,+avx512bw,+avx512cd,+avx512dq,+avx512vl"


@dataclass(frozen=True)
class Configuration:
    name: ConfigurationName
    architecture: str
    features: str = ""
    # The widest vector that arithmetic is tried on.
    vector_bits: int = 256
    scalable: bool = False
    # Keeps only the cells that mention this type, where the features change no others.
    only: str = ""
    global_isel: bool = True

    @property
    def flags(self) -> list[str]:
        features = [f"-mattr={self.features}"] if self.features else []
        return [f"-mtriple={self.architecture}-unknown-linux-gnu", *features]

    def cells(self) -> list[Cell]:
        arithmetic = range(64, self.vector_bits + 1)
        found = [cell for kind in self._types(INTEGERS, arithmetic) for cell in integer_cells(kind)]
        found += [cell for kind in self._types(FLOATS, arithmetic) for cell in float_cells(kind)]
        for kind in self._types((*INTEGERS, *FLOATS), range(1025)):
            if (kind.lanes or 1) <= MAX_CAST_LANES:
                found += cast_cells(kind)
        for kind in self._types((*INTEGERS, *FLOATS), range(32, 513)):
            if kind.lanes and kind.lanes < max(LANES):
                found += lane_cells(kind)
        return [cell for cell in found if self.only in cell.function("f")]

    def _types(self, elements: Sequence[str], bits: range) -> Iterator[Type]:
        for element in elements:
            yield Type(element)
            yield from (kind for lanes in LANES if (kind := Type(element, lanes)).bits in bits)
            if self.scalable:
                yield from (
                    kind for lanes in LANES if (kind := Type(element, lanes, True)).bits in SCALABLE_BITS
                )


CONFIGURATIONS = (
    Configuration("aarch64", "aarch64"),
    Configuration("aarch64-fp16", "aarch64", "+fullfp16", only="half"),
    Configuration("aarch64-sve2", "aarch64", "+sve2", scalable=True),
    # In LLVM 19, GlobalISel for x86 never finishes some vector cells, and grows without bound meanwhile.
    Configuration("x86-64-avx512", "x86_64", AVX512, 512, global_isel=False),
)
