"""A config as the text of .benchbot.toml."""

import json
import re
from collections.abc import Iterator, Mapping
from typing import Any

from workers.model.config import RepoConfig, Snippets

NO_SNIPPETS = """
# Python and Rust snippets find the project's code by themselves. C and C++ snippets are told where it is:
#
# [snippets.c]
# sources = ["src/*.c"]
# include = ["include"]
"""
NO_SUITE = """
# No benchmark suite was found. Snippets run without one. A suite looks like this:
#
# [suites.micro]
# run = "build/bench --benchmark_out={out}"
# format = "google-benchmark"  # leave out to time the command itself
"""


def config_text(config: RepoConfig) -> str:
    lines = _table((), config.model_dump(exclude_defaults=True))
    hints = "" if config.suites else (NO_SNIPPETS if config.snippets == Snippets() else "") + NO_SUITE
    return ("".join(f"{line}\n" for line in lines) + hints).lstrip()


def _table(path: tuple[str, ...], table: Mapping[str, Any]) -> Iterator[str]:
    # JSON's strings, booleans and lists are also TOML's.
    values = {key: value for key, value in table.items() if not isinstance(value, dict)}
    if path and values:
        yield f"\n[{'.'.join(key if re.fullmatch(r'[A-Za-z0-9_-]+', key) else _json(key) for key in path)}]"
    yield from (f"{key} = {_json(value)}" for key, value in values.items())
    for key, value in table.items():
        if key not in values:
            yield from _table((*path, key), value)


def _json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False)
