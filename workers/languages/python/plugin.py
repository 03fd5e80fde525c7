"""Prepares a Python snippet to run against one arm's checkout."""

import json
import shutil
from pathlib import Path

from workers.build.binaries import linked_files
from workers.build.project import Side
from workers.build.sandbox import hand_over
from workers.build.session import Command
from workers.build.untrusted_files import read_text_inside
from workers.build.workspace import Workspace
from workers.languages.program import Function, Grid, Program
from workers.model.errors import JobError
from workers.model.spec import SNIPPET_FILES, JobSpec

DRIVER = Path(__file__).with_name("benchbot_driver")
HASH_SEEDS = 2**32


class PythonProgram(Program):
    runtime_kilobytes = 3500

    def __init__(self, workspace: Workspace, side: Side, code: str) -> None:
        assert side.recipe.python
        self.side = side
        self.toolchain = side.recipe.python.description
        self.folder = workspace.folder("python")
        (self.folder / SNIPPET_FILES["python"]).write_text(code, encoding="utf-8")
        install_driver(self.folder)
        self.session = side.session(workspace, write=[self.folder])
        # Extension modules live in the installed project or, after an in-place build, in the tree.
        linked = linked_files(side.tree if side.recipe.config.build else side.root / "site")
        self.fixed_code = {path: digest for path, digest in linked.items() if ".so" in Path(path).suffixes}
        self.functions = self._list_functions(workspace)

    def timing_command(self, function: Function, case: int, seed: int) -> Command:
        return self.driver_command("timing", seed, function.symbol, case)

    def outputs_command(self, function: Function, cases: range, seed: int) -> Command:
        return self.driver_command("outputs", seed, function.symbol, cases.start, cases.stop)

    def quote(self, output: str) -> str:
        return super().quote(output.replace(f"{self.folder}/", "").replace(f"{self.side.root}/site/", ""))

    def driver_command(self, module: str, seed: int, *arguments: object) -> Command:
        imports = f"import sys; sys.path[0] = sys.argv[1]; from {DRIVER.name} import entry, {module}"
        start = f"{imports}; entry.run({module}.main)"
        env = {"PYTHONHASHSEED": str(seed % HASH_SEEDS), **self.side.arm.env}
        return Command(["python", "-c", start, self.folder, str(seed), *map(str, arguments)], env)

    def _list_functions(self, workspace: Workspace) -> list[Function]:
        listed = self.session.run(self.driver_command("listing", 0))
        listing = read_text_inside(self.folder, "functions.json")
        if not listed.ok or not listing:
            message = f"Loading the snippet {listed.exit} on {self.side.arm.name}."
            raise JobError("build", message, self.quote(listed.output))
        entries, missing = json.loads(listing)
        # A benchmark that needs the import says so itself.
        if missing and not all(entry["problem"] for entry in entries):
            workspace.note("measure.import_failed", causes="; ".join(missing), arm=self.side.arm.name)
        return [
            Function(
                symbol=entry["symbol"],
                name=entry["symbol"].partition("_")[2],
                cases=Grid(entry["axes"]),
                timed=entry["symbol"].startswith("bench_"),
                problem=entry["problem"],
            )
            for entry in entries
        ]


def install_driver(folder: Path) -> None:
    """Copies the driver in, and hands the whole folder over to the sandbox's user."""
    shutil.copytree(DRIVER, folder / DRIVER.name, ignore=shutil.ignore_patterns("__pycache__"))
    hand_over(folder)


def build_program(workspace: Workspace, side: Side, spec: JobSpec) -> Program:
    assert spec.snippet
    return PythonProgram(workspace, side, spec.snippet.code)
