"""The generated code between a snippet's functions and the driver."""

import math
import re
from collections.abc import Sequence
from pathlib import Path

from jinja2 import StrictUndefined, Template

from workers.languages.native.source import Definition, Source


def with_harness(template: str, source: Source, definitions: Sequence[Definition]) -> str:
    """The snippet with only these of its functions, followed by their harness."""
    text = Path(__file__).with_name(template).read_text(encoding="utf-8")
    harness = Template(text, trim_blocks=True, undefined=StrictUndefined).render(
        functions=[_describe(source, definition) for definition in definitions],
        setup=list(source.setup.arguments) if source.setup else None,
    )
    return f"{source.only(definitions)}\n{harness}"


def _describe(source: Source, definition: Definition) -> dict[str, object]:
    axes = source.axes_of(definition)
    declarations = {**(source.setup.arguments if source.setup else {}), **definition.arguments}
    sizes = [len(axis.values) for axis in axes.values()]
    described = {
        name: {
            "range": axis.values if isinstance(axis.values, range) else None,
            "expressions": axis.values,
            "size": sizes[position],
            "stride": math.prod(sizes[position + 1 :]),
            # The argument's declaration, with @ for its name.
            "declaration": re.sub(rf"\b{name}\b", "@", declarations[name].partition("=")[0]),
        }
        for position, (name, axis) in enumerate(axes.items())
    }
    void = bool(re.search(r"\bvoid\s*$", definition.prefix))
    return {
        "symbol": definition.symbol,
        "arguments": list(definition.arguments),
        "axes": described,
        "void": void,
    }
