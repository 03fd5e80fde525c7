"""Compiles the snippet, and writes down its benchmarks and checks."""

from __future__ import annotations

import ast
import inspect
import json
import marshal
import sys
from collections import Counter
from pathlib import Path
from typing import Any

from .loading import COMPILED, FOLDER, axes_of, load_snippet

MAX_AXIS_VALUES = 1_000_000
LABEL_LENGTH = 40
GUARD = "try: pass\nexcept ImportError as _benchbot_error: _benchbot_missing[{name!r}] = _benchbot_error.msg"


def guard_imports(module: ast.Module) -> ast.Module:
    """Let each top-level import fail alone, so that a name new in the PR costs only its own benchmarks."""
    body: list[ast.stmt] = []
    for statement in module.body:
        if not isinstance(statement, (ast.Import, ast.ImportFrom)) or "__future__" in ast.dump(statement):
            body.append(statement)
            continue
        for alias in statement.names:
            guard: Any = ast.parse(GUARD.format(name=alias.asname or alias.name.partition(".")[0])).body[0]
            guard.body = [type(statement)(**{**vars(statement), "names": [alias]})]
            body.append(statement if alias.name == "*" else guard)
    module.body = body
    return module


def labels(values: list[Any]) -> list[str]:
    """Short names that differ from each other, and are the same in every process."""
    texts = []
    for value in values:
        plain = isinstance(value, (str, int, float, bytes, tuple, list, dict, type(None)))
        text = str(value) if plain else getattr(value, "__name__", None) or str(value)
        text = type(value).__name__ if " at 0x" in text else text
        texts.append(text if len(text) <= LABEL_LENGTH else text[: LABEL_LENGTH - 1] + "…")
    counts = Counter(texts)
    return [text if counts[text] == 1 else f"{text} [{index}]" for index, text in enumerate(texts)]


def problem_of(function: Any, axes: dict[str, list[Any]], missing: dict[str, str]) -> str | None:
    for name in inspect.unwrap(function).__code__.co_names:
        if name in missing and name not in function.__globals__:
            return missing[name].split(" (/")[0]
    for name, parameter in inspect.signature(function).parameters.items():
        variadic = parameter.kind in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD)
        if name not in axes and parameter.default is parameter.empty and not variadic:
            return f'its argument {name} needs values, as in PARAMS = {{"{name}": [1, 2]}}'
    if inspect.isgeneratorfunction(function) or inspect.isasyncgenfunction(function):
        return "it is a generator, so calling it does no work; return a list"
    return next((f"PARAMS gives {axis} no values" for axis, values in axes.items() if not values), None)


def describe(namespace: dict[str, Any]) -> list[dict[str, Any]]:
    params = namespace.get("PARAMS", {})
    if not isinstance(params, dict):
        sys.exit('PARAMS must be a dictionary, as in PARAMS = {"size": [10, 1000]}.')
    if any(isinstance(values, range) and values[MAX_AXIS_VALUES:] for values in params.values()):
        sys.exit(f"A parameter may have at most {MAX_AXIS_VALUES:,} values.")
    entries = []
    for symbol, function in list(namespace.items()):
        # Helpers such as subprocess.check_output are imported, not written, in the snippet.
        own = symbol.startswith("check_") and getattr(function, "__module__", None) == "snippet"
        if (own or symbol.startswith("bench_")) and inspect.isfunction(inspect.unwrap(function)):
            axes = axes_of(namespace, symbol)
            problem = problem_of(function, axes, namespace["_benchbot_missing"])
            named = {axis: labels(values) for axis, values in axes.items() if values}
            entries.append({"symbol": symbol, "axes": named, "problem": problem})
    return entries


def main() -> None:
    source = Path(FOLDER, "snippet.py")
    module = guard_imports(ast.parse(source.read_bytes(), str(source)))
    Path(COMPILED).write_bytes(marshal.dumps(compile(module, str(source), "exec", dont_inherit=True)))
    try:
        namespace = load_snippet()
    finally:
        for message in getattr(sys.modules.get("snippet"), "_benchbot_missing", {}).values():
            print("ImportError:", message, file=sys.stderr)
    missing = sorted({cause.split(" (/")[0] for cause in namespace["_benchbot_missing"].values()})
    Path(FOLDER, "functions.json").write_text(json.dumps([describe(namespace), missing]))
