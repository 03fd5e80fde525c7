"""A compiled snippet, linked again in a new layout for every seed."""

import re
import shutil
import threading
from abc import abstractmethod
from collections.abc import Sequence
from contextlib import closing
from dataclasses import replace
from pathlib import Path

from workers.build import layout
from workers.build.binaries import code_digest
from workers.build.parallel import in_parallel
from workers.build.project import Side
from workers.build.sandbox import Access, hand_over
from workers.build.session import Command, Finished
from workers.build.untrusted_files import read_inside, read_text_inside
from workers.build.workspace import Workspace
from workers.languages.native.source import Definition, read_source
from workers.languages.program import Function, Program
from workers.model.errors import JobError
from workers.model.spec import Snippet

SUPPORT = Path(__file__).parent
# Layouts kept on disk for later rows to reuse.
KEPT_LAYOUTS = 200
OBJECT = "snippet.o"


class _CompilerError(Exception):
    def __init__(self, finished: Finished) -> None:
        self.finished = finished


class NativeProgram(Program):
    """Subclasses turn some of the snippet's functions into objects; this class links and runs them."""

    # The compiler that links, and what follows the snippet's object on its command line.
    linker: Sequence[str]
    link_inputs: Sequence[str | Path]
    _sections: layout.Sections

    def __init__(self, workspace: Workspace, side: Side, snippet: Snippet, read: Sequence[Path]) -> None:
        self.side = side
        self.source = read_source(snippet.code, rust=snippet.language == "rust")
        self._language = snippet.language
        self._workspace = workspace
        # The sandbox writes to `folder`, and only reads the inputs that the runner writes.
        self.folder = workspace.folder("native")
        self.inputs = workspace.folder("inputs")
        self._driver = _driver_object(workspace, side)
        self.session = side.session(
            workspace, read=[SUPPORT, self._driver.parent, self.inputs, *read], write=[self.folder]
        )
        emulate = workspace.site.emulate
        self._emulator = [f"qemu-{emulate}", "-L", f"/usr/{emulate}-linux-gnu"] if emulate else []
        self._shuffles = side.recipe.layout and not emulate
        self._layouts: dict[int, Path] = {}
        self._linking = threading.Lock()

    @abstractmethod
    def compile(self, definitions: Sequence[Definition], stem: str) -> Finished:
        """Write `stem`.o into `self.folder`, with a harness for these functions."""

    def build(self) -> None:
        """If the whole snippet does not build, keep the functions that do."""
        self._built = list(self.source.definitions)
        whole = self._build(self._built, "snippet")
        failures: dict[str, Finished] = {}
        if not whole.ok and len(self._built) > 1 and self._build([], "bare").ok:
            alone = in_parallel(lambda each: self._build([each], each.symbol), self._built)
            failures = {each.symbol: got for each, got in zip(self._built, alone, strict=True) if not got.ok}
            self._built = [each for each in self._built if each.symbol not in failures]
            whole = self._build(self._built, "snippet") if self._built else whole
        if not whole.ok:
            raise JobError(
                "build", f"The snippet does not compile on {self.side.arm.name}.", self.quote(whole.output)
            )
        self.functions = [
            replace(function, problem="it does not compile", excerpt=self.quote(failed.output))
            if (failed := failures.get(function.symbol))
            else function
            for function in map(self.source.function, self.source.definitions)
        ]
        self.binaries = [self.folder / "snippet"]
        self._find_layouts()

    def pair_with(self, programs: Sequence[Program]) -> None:
        self._sections = layout.merged(
            [each._sections for each in programs if isinstance(each, NativeProgram)]
        )

    def timing_command(self, function: Function, case: int, seed: int) -> Command:
        return self._command(self._linked(seed), "time", seed, function, case)

    def profiling_command(self, function: Function, case: int, seed: int) -> Command:
        return self._command(self.binaries[0], "time", seed, function, case)

    def outputs_command(self, function: Function, cases: range, seed: int) -> Command:
        return self._command(self.binaries[0], "outputs", seed, function, cases.start, cases.stop)

    def quote(self, output: str) -> str:
        return super().quote(
            re.sub(rf"({re.escape(str(self.folder))}|{re.escape(str(self.inputs))})/", "", output)
        )

    def _build(self, definitions: Sequence[Definition], stem: str) -> Finished:
        def fill(folder: Path) -> None:
            compiled = self.compile(definitions, stem)
            if not compiled.ok:
                raise _CompilerError(compiled)
            (folder / OBJECT).write_bytes(read_inside(self.folder, f"{stem}.o") or b"")

        side, symbols = self.side, [definition.symbol for definition in definitions]
        config = side.recipe.config.snippets.model_dump()
        plugin = [file.read_bytes() for file in sorted(SUPPORT.glob("*.*"))]
        key = [plugin, self._language, side.root, side.revision, config, self.source.code, symbols]
        try:
            shutil.copy(self._workspace.cached(key, fill) / OBJECT, self.inputs / f"{stem}.o")
        except _CompilerError as error:
            return error.finished
        return self._link(stem, stem, layout.map_flags(str(self.folder / f"{stem}.map")))

    def _link(self, stem: str, output: str, flags: Sequence[str]) -> Finished:
        objects = [self._driver, self.inputs / f"{stem}.o", *self.link_inputs]
        command = Command([*self.linker, *objects, "-Wl,--wrap=main", *flags, "-o", self.folder / output])
        return self.session.run(command, quiet=True)

    def _find_layouts(self) -> None:
        link_map = read_text_inside(self.folder, "snippet.map")
        self._sections = layout.read_map(link_map, [str(self._driver), str(self.inputs)])
        self.varies_layout = self._shuffles
        shared = re.findall(
            rf"^LOAD {re.escape(str(self.side.root))}/(.*\.so[.\d]*)$", link_map, re.MULTILINE
        )
        fixed = {path: code_digest(self.side.root, path) for path in shared}
        if not self._sections.movable:
            fixed["snippet"] = code_digest(self.folder, "snippet")
        self.fixed_code = {path: digest for path, digest in fixed.items() if digest}

    def _linked(self, seed: int) -> Path:
        if not self._shuffles:
            return self.binaries[0]
        with self._linking:
            if seed not in self._layouts:
                if len(self._layouts) > KEPT_LAYOUTS:
                    self._layouts.popitem()[1].unlink(missing_ok=True)
                script = self.inputs / "layout.ld"
                script.write_text(layout.script(self._sections, seed))
                linked = self._link("snippet", f"layout-{seed}", [*layout.script_flags(str(script)), "-s"])
                if not linked.ok:
                    message = "Linking in a new layout failed. Add -layout off to do without."
                    raise JobError("build", message, self.quote(linked.output))
                self._layouts[seed] = self.folder / f"layout-{seed}"
            return self._layouts[seed]

    def _command(self, binary: Path, mode: str, seed: int, function: Function, *cases: int) -> Command:
        number = [definition.symbol for definition in self._built].index(function.symbol)
        return Command([*self._emulator, binary, mode, *map(str, (seed, number, *cases))], self.side.arm.env)


def _driver_object(workspace: Workspace, side: Side) -> Path:
    """Holds no code of the project's, so all arms and jobs share it."""
    emulate = workspace.site.emulate
    compiler = f"{emulate}-linux-gnu-gcc" if emulate else "cc"
    source = SUPPORT / "driver.c"

    def fill(folder: Path) -> None:
        hand_over(folder)
        with closing(workspace.session(side.arm.name, Access((SUPPORT,), (folder,)), folder, {})) as session:
            session.check(
                Command([compiler, "-O2", "-fPIE", "-c", source]), "build", "Compiling the driver", quiet=True
            )

    return workspace.cached(["driver", compiler, source.read_text()], fill) / "driver.o"
