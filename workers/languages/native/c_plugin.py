"""Builds a C or C++ snippet against one arm's sources and libraries."""

import os
import re
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path

from workers.build.cache import Revision
from workers.build.incremental import is_current
from workers.build.parallel import in_parallel
from workers.build.project import Side
from workers.build.sandbox import hand_over
from workers.build.session import Command, Finished
from workers.build.workspace import Workspace
from workers.languages.native.harness import with_harness
from workers.languages.native.program import SUPPORT, NativeProgram
from workers.languages.native.source import Definition
from workers.languages.program import Program
from workers.model.config import NativeSnippets
from workers.model.spec import SNIPPET_FILES, JobSpec, Snippet

C_SUFFIXES = {".c", ".s", ".S"}
# The harness needs C++17, and a snippet need not meet the project's standard of warnings.
OLD_CPP = re.compile(r"\+\+(98|03|0x|11|1y|14)$")
STRICT = ("-Werror", "-pedantic-errors")


class CProgram(NativeProgram):
    def __init__(self, workspace: Workspace, side: Side, snippet: Snippet) -> None:
        self._cpp = snippet.language == "cpp"
        self._file = SNIPPET_FILES[snippet.language]
        self._config = _section(side, self._cpp)
        sources = side.files(self._config.sources, "sources")
        objects = _compile_sources(workspace, side, self._config, sources)
        super().__init__(workspace, side, snippet, [objects])
        any_cpp = self._cpp or any(source.suffix not in C_SUFFIXES for source in sources)
        self.linker = ["c++" if any_cpp else "cc", *_flags(side, self._config, any_cpp)]
        self.link_inputs = [
            *(objects / f"{n}.o" for n in range(len(sources))),
            *self._libraries(),
            "-lm",
            "-pthread",
        ]
        version = self.session.check(Command(["cc", "--version"]), "build", "The C compiler", quiet=True)
        self.toolchain = f"{version.output.splitlines()[0]} {' '.join(self._config.flags)}"
        self.build()

    def compile(self, definitions: Sequence[Definition], stem: str) -> Finished:
        file = self.inputs / f"{stem}-{self._file}"
        code = with_harness("harness_c.j2", self.source, definitions)
        file.write_text(f'#line 1 "{self._file}"\n{code}', encoding="utf-8")
        # Compilers quote the offending line from the file that #line names.
        (self.inputs / self._file).write_text(self.source.code, encoding="utf-8")
        compiler = ["c++"] if self._cpp else ["cc", "-Werror=implicit-function-declaration"]
        support: list[str | Path] = ["-include", SUPPORT / "prelude.h", "-iquote", SUPPORT]
        own = _flags(self.side, self._config, self._cpp)
        flags = [*(OLD_CPP.sub("++17", flag) for flag in own if not flag.startswith(STRICT)), *support]
        output = self.folder / f"{stem}.o"
        command = Command([*compiler, *flags, "-c", file, "-o", output])
        return self.session.run(command)

    def _libraries(self) -> list[str | Path]:
        inputs: list[str | Path] = []
        # Without a search path at run time, the loader would take the system's copy of the library.
        for library in self._config.libraries:
            if library.startswith("-L"):
                folder = os.path.normpath(self.side.tree / library[2:])
                inputs += [f"-L{folder}", f"-Wl,-rpath,{folder}"]
            elif library.startswith("-"):
                inputs.append(library)
            else:
                paths = self.side.files([library], "libraries")
                inputs += [*paths, *(f"-Wl,-rpath,{path.parent}" for path in paths if ".so" in path.name)]
        return inputs


def build_program(workspace: Workspace, side: Side, spec: JobSpec) -> Program:
    assert spec.snippet
    return CProgram(workspace, side, spec.snippet)


def _section(side: Side, cpp: bool) -> NativeSnippets:
    """A C++ snippet on a C project needs no section of its own, nor the reverse."""
    snippets = side.recipe.config.snippets
    own, other = (snippets.cpp, snippets.c) if cpp else (snippets.c, snippets.cpp)
    return own if own.model_fields_set else other


def _flags(side: Side, config: NativeSnippets, cpp: bool) -> list[str]:
    """The project's flags come last, to win. A standard is passed only to its own language."""
    flags = [flag for flag in config.flags if not flag.startswith("-std=") or ("++" in flag) == cpp]
    include = [f"-I{side.tree / folder}" for folder in config.include] or [
        f"-I{side.tree}/include",
        f"-I{side.tree}",
    ]
    defaults = ["-O2", *["-std=gnu++17"] * cpp, f"-ffile-prefix-map={side.tree}/="]
    return [*defaults, *include, f"-iquote{side.tree}", *flags]


def _compile_sources(
    workspace: Workspace, side: Side, config: NativeSnippets, sources: Sequence[Path]
) -> Path:
    """A cached folder with an object for each source, named by its position."""

    def fill(folder: Path) -> None:
        def compile_one(number: int) -> None:
            source = sources[number].relative_to(side.tree)
            cpp = source.suffix not in C_SUFFIXES
            argv = ["c++" if cpp else "cc", *_flags(side, config, cpp), "-MMD", "-c", f"./{source}"]
            session.check(Command([*argv, "-o", folder / f"{number}.o"]), "build", f"Compiling {source}")

        hand_over(folder)
        stale = [number for number in range(len(sources)) if not is_current(folder, f"{number}.o", side.tree)]
        if stale:
            with closing(side.session(workspace, write=[folder])) as session:
                in_parallel(compile_one, stale)

    key = ["objects", side.root, config.model_dump(), sources]
    return workspace.cached(key, fill, Revision.by_refilling(side.revision, fill))
