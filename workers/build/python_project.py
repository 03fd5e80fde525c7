"""What a checkout declares about itself as a Python project."""

import re
import tomllib
from dataclasses import dataclass
from email.parser import HeaderParser
from pathlib import Path

from workers.build.untrusted_files import read_text_inside
from workers.model.errors import JobError

COMPILED_SUFFIXES = {".c", ".cc", ".cpp", ".cxx", ".pyx", ".rs", ".f", ".f90"}


@dataclass(frozen=True)
class PythonProject:
    # Whether pip can build it.
    installable: bool
    build_requirements: tuple[str, ...]
    requirements: tuple[str, ...]


def read_project(tree: Path) -> PythonProject:
    try:
        pyproject = tomllib.loads(read_text_inside(tree, "pyproject.toml"))
        build = pyproject.get("build-system", {}).get("requires", ["setuptools", "wheel"])
        declared = pyproject.get("project", {}).get("dependencies")
        installable = "build-system" in pyproject or "project" in pyproject or (tree / "setup.py").is_file()
        if declared is None:
            declared = [] if installable else _requirements_file(tree)
        return PythonProject(installable, tuple(map(str, build)), tuple(map(str, declared)))
    except (tomllib.TOMLDecodeError, AttributeError, TypeError, RecursionError) as error:
        raise JobError("setup", f"pyproject.toml cannot be read: {error}.") from error


def installed_requirements(site: Path) -> list[str]:
    """The dependencies in a built project's metadata, which also knows those that setup.py computes."""
    files = site.glob("*.dist-info/METADATA")
    headers = [HeaderParser().parsestr(read_text_inside(site, file)) for file in files]
    requirements = [str(line) for header in headers for line in header.get_all("Requires-Dist", [])]
    return [line for line in requirements if not re.search(r";.*\bextra\s*==", line)]


def has_compiled_sources(tree: Path) -> bool:
    return any(path.suffix.lower() in COMPILED_SUFFIXES for path in tree.rglob("*"))


def _requirements_file(tree: Path) -> list[str]:
    """Lines that are options or paths are left out: they would steer the runner's own pip."""
    text = read_text_inside(tree, "requirements.txt").replace("\\\n", " ")
    lines = (re.split(r"(?:^|\s)(?:#|--)", line)[0].strip() for line in text.splitlines())
    return [line for line in lines if line[:1].isalnum()]
