"""Loads the compiled snippet. Every measured process pays for this, so it imports almost nothing."""

from __future__ import annotations

import marshal
import sys
from importlib import machinery

from .heap import scatter_heap

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import CodeType
    from typing import Any

FOLDER = sys.argv[1]
COMPILED = FOLDER + "/snippet.marshal"


class CheckoutLoader(machinery.SourceFileLoader):
    """The checkout is read-only, so its bytecode is cached in the scratch folder."""

    def get_code(self, fullname: str) -> CodeType | None:
        sys.pycache_prefix = FOLDER + "/bytecode" if "/tree/" in self.path else None
        try:
            return super().get_code(fullname)
        finally:
            sys.pycache_prefix = None


def load_snippet() -> dict[str, Any]:
    loaders: list[Any] = [
        (machinery.ExtensionFileLoader, machinery.EXTENSION_SUFFIXES),
        (CheckoutLoader, machinery.SOURCE_SUFFIXES),
        (machinery.SourcelessFileLoader, machinery.BYTECODE_SUFFIXES),
    ]
    sys.path_hooks.insert(0, machinery.FileFinder.path_hook(*loaders))
    sys.path_importer_cache.clear()
    module = sys.modules["snippet"] = type(sys)("snippet")
    module.__file__ = FOLDER + "/snippet.py"
    namespace = vars(module)
    namespace.update(_benchbot_heap=scatter_heap(int(sys.argv[2])), _benchbot_missing={})
    with open(COMPILED, "rb") as file:  # noqa: PTH123
        code = marshal.load(file)
    exec(code, namespace)
    return namespace


def axes_of(namespace: dict[str, Any], symbol: str) -> dict[str, list[Any]]:
    """The entries of PARAMS that this function takes as arguments."""
    function = namespace[symbol]
    while hasattr(function, "__wrapped__"):
        function = function.__wrapped__
    code = function.__code__
    arguments = code.co_varnames[: code.co_argcount + code.co_kwonlyargcount]
    axes = {}
    for axis, values in namespace.get("PARAMS", {}).items():
        if axis in arguments:
            single = isinstance(values, (str, bytes)) or not hasattr(values, "__iter__")
            # A set's order follows the hash seed, and cases are known by their position.
            ordered = sorted(values, key=repr) if isinstance(values, (set, frozenset)) else values
            axes[axis] = namespace["PARAMS"][axis] = [values] if single else list(ordered)
    return axes


def arguments_of(axes: dict[str, list[Any]], case: int) -> dict[str, Any]:
    arguments = {}
    for axis in reversed(list(axes)):
        case, position = divmod(case, len(axes[axis]))
        arguments[axis] = axes[axis][position]
    return arguments
