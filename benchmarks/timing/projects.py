"""Two commits of any local repository, as an input."""

import subprocess
from pathlib import Path

from benchmarks.timing.inputs import Input
from benchmarks.timing.script import google_benchmark, pyperf
from workers.model.config import CONFIG_FILE, parse_config


def project(repo: str, base: str, head: str, snippet_file: str, config_file: str = "") -> Input:
    def git(*arguments: str) -> bytes:
        return subprocess.run(["git", "-C", repo, *arguments], check=True, stdout=subprocess.PIPE).stdout

    listing = git("diff", "--name-status", "--no-renames", "-z", base, head).decode().split("\0")[:-1]
    change = {
        path: None if status == "D" else git("cat-file", "blob", f"{head}:{path}")
        for status, path in zip(listing[::2], listing[1::2], strict=True)
    }
    snippet, language = Path(snippet_file).read_text(), Path(snippet_file).suffix[1:]
    text = Path(config_file).read_text() if config_file else ""
    config = parse_config(text)
    if language == "py":
        install = "if [ -e pyproject.toml -o -e setup.py ]; then python -m pip install --target site .; fi"
        script = pyperf(snippet, config.build or install)
    elif language in ("c", "cpp"):
        script = google_benchmark(snippet, language, getattr(config.snippets, language), config.build or "")
    else:
        raise ValueError(f"There is no plain script for {snippet_file}. Give a .py, .c or .cpp snippet.")
    history = Path(repo).resolve(), git("rev-parse", f"{base}^{{commit}}").decode().strip()
    return Input({CONFIG_FILE: text} if text else {}, change, script, language, snippet, history=history)
