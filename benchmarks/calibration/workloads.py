"""The calibration's repositories, and pull requests whose true effect is known."""

import re
import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path

FOLDER = Path(__file__).parents[1] / "workloads"
DO_NOTHING = ("identical", "comment only", "unused function", "link order")
PLANTED = {"+2%": 1.02, "1 in 20": 1.05}


@dataclass(frozen=True)
class Workload:
    name: str
    folders: tuple[str, ...]
    library: str
    snippet: str | None
    # The share of the usual number of trials, for workloads whose trials are slow.
    share: float = 1.0

    @property
    def native(self):
        return self.library == "lib.c"

    @property
    def snippet_path(self):
        return FOLDER / self.folders[0] / self.snippet


WORKLOADS = {
    workload.name: workload
    for workload in (
        Workload("alu", ("native", "alu"), "lib.c", "snippet.c"),
        Workload("memory", ("native", "memory"), "lib.c", "snippet.c", share=0.3),
        Workload("layout", ("native", "layout"), "lib.c", "snippet.c"),
        Workload("python", ("python",), "lib.py", "snippet.py"),
        Workload("csharp", ("csharp",), "lib.cs", "snippet.cs", share=0.3),
        Workload("suite", ("suite",), "lib.cpp", None, share=0.3),
        Workload("pytest", ("python", "pytest"), "lib.py", None, share=0.3),
    )
}


class Repository:
    """Main is the workload; `checkout` leaves a pull request, or main, in the working tree."""

    def __init__(self, workload, path):
        self.workload = workload
        self.path = path
        for folder in workload.folders:
            shutil.copytree(
                FOLDER / folder, path, dirs_exist_ok=True, ignore=shutil.ignore_patterns("snippet.*")
            )
        (path / "benchbot.toml").rename(path / ".benchbot.toml")
        self._git("init", "--initial-branch=main")
        self.main = self._commit("Main")

    def pull_request(self, change, number):
        """`number` varies the do-nothing changes, so that no two trials share one."""
        self.checkout(self.main)
        library = self.path / self.workload.library
        text = library.read_text()
        if change == "link order" and self.workload.native:
            library.rename(library.with_name(f"a{number}.c"))
        else:
            edited = _edited(text, library.suffix, change, number)
            assert edited != text or change == "identical", f"{change} does not apply to {library.name}"
            library.write_text(edited)
        return self._commit(f"{change} {number}")

    def checkout(self, sha):
        self._git("checkout", "--detach", sha)

    def export(self, sha, folder):
        self.checkout(sha)
        shutil.copytree(self.path, folder, ignore=shutil.ignore_patterns(".git"))
        return folder

    def _commit(self, message):
        self._git("add", "--all")
        self._git("commit", "--allow-empty", "--message", message)
        return self._git("rev-parse", "HEAD")

    def _git(self, *arguments):
        command = [
            "git",
            "-c",
            "user.name=calibration",
            "-c",
            "user.email=calibration@example.invalid",
            *arguments,
        ]
        return subprocess.run(
            command, cwd=self.path, check=True, capture_output=True, text=True
        ).stdout.strip()


def _edited(text, suffix, change, number):
    if change == "+2%":
        return text.replace("ROUNDS = 1000", "ROUNDS = 1020")
    if change == "1 in 20":
        return text.replace("EVERY_20TH = 1", "EVERY_20TH = 2")
    if change == "comment only":
        return f"{'#' if suffix == '.py' else '//'} Note {number}.\n{text}"
    if change == "identical":
        return text
    terms = " + ".join(f"x * {term + 3} % {number + 7}" for term in range(1 + number % 9))
    unused = {
        ".py": f"def unused_{number}(x):\n    return {terms}\n",
        ".cs": f"static class Unused{number} {{ public static long Of(long x) => {terms}; }}\n",
    }.get(suffix, f"__attribute__((used, retain)) long unused_{number}(long x) {{ return {terms}; }}\n")
    # Where there is only one file to link, the nearest thing to a new order is new code at its other end.
    if change == "link order":
        return f"{text}\n{unused}"
    preamble = max(
        (line.end() for line in re.finditer(r"^(using .*;|from .*)\n", text, re.MULTILINE)), default=0
    )
    return text[:preamble] + unused + text[preamble:]
