"""Python interpreters, and virtual environments filled from the runner's own package index."""

import re
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import date
from pathlib import Path

from packaging.requirements import InvalidRequirement, Requirement

from workers.build.log import excerpt
from workers.build.toolchains import base_python, installation
from workers.build.workspace import Workspace
from workers.model.errors import JobError

MAX_REQUIREMENTS = 500
RUNTIME = re.compile(r"(?:(pypy)|python|py|cpython)?-?(3(?:\.\d+t?)?)")
DESCRIBE = (
    "import os, platform, sys; print(os.path.realpath(sys.executable));"
    "print(platform.python_implementation(), platform.python_version())"
)


@dataclass(frozen=True)
class Interpreter:
    program: Path
    description: str

    @property
    def folder(self) -> Path:
        return installation(self.program)


def find_interpreter(runtime: str | None) -> Interpreter:
    """`runtime` is a name from --runtimes, such as python3.12, 3.12 or pypy3."""
    if runtime is None:
        return Interpreter(base_python(), f"CPython {sys.version.split()[0]}")
    named = RUNTIME.fullmatch(runtime.lower())
    program = named and shutil.which(f"{named[1] or 'python'}{named[2]}")
    if program:
        asked = subprocess.run([program, "-I", "-c", DESCRIBE], capture_output=True, text=True, cwd="/")
        if asked.returncode == 0:
            path, description = asked.stdout.splitlines()
            return Interpreter(Path(path), description)
    raise JobError("config", f"This runner has no Python called {runtime}. Name one such as python3.12.")


def environment_with(workspace: Workspace, interpreter: Interpreter, requirements: Iterable[str]) -> Path:
    """A virtual environment with these packages. Only wheels are taken, so none of their code runs here."""
    wanted = sorted({_checked(requirement) for requirement in requirements})
    if len(wanted) > MAX_REQUIREMENTS:
        raise JobError("setup", f"The project has more than {MAX_REQUIREMENTS} Python dependencies.")

    def fill(folder: Path) -> None:
        _run(workspace, [interpreter.program, "-I", "-m", "venv", "--without-pip", folder], folder)
        if wanted:
            workspace.log.write(f"Installing {', '.join(wanted)}")
            pip: list[str | Path] = [sys.executable, "-I", "-m", "pip", "--python", folder / "bin/python"]
            _run(
                workspace,
                [
                    *pip,
                    "install",
                    "-q",
                    "--no-input",
                    "--disable-pip-version-check",
                    "--only-binary=:all:",
                    "--",
                    *wanted,
                ],
                folder,
            )

    # Two arms with different lists must still resolve them on the same day, or one would get newer versions.
    return workspace.cached(["python", interpreter, wanted, wanted and date.today()], fill)


def _checked(text: str) -> str:
    try:
        requirement = Requirement(text)
    except InvalidRequirement as error:
        raise JobError("setup", f"The Python dependency {text} is not a valid requirement.") from error
    if requirement.url:
        advice = "Install it in the setup step of .benchbot.toml instead."
        raise JobError("setup", f"The Python dependency {requirement.name} names a URL. {advice}")
    return str(requirement)


def _run(workspace: Workspace, argv: Sequence[str | Path], cwd: Path) -> None:
    with tempfile.TemporaryFile("w+", errors="replace") as output:
        process = subprocess.Popen(argv, cwd=cwd, stdin=subprocess.DEVNULL, stdout=output, stderr=output)
        workspace.wait_for(process)
        output.seek(0)
        if process.returncode:
            message = "The Python dependencies could not be installed. Each must be published as a wheel."
            raise JobError("setup", message, excerpt(output.read()))
