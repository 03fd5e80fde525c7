"""The language plug-ins, by name."""

from collections.abc import Callable
from importlib import import_module

from workers.build.project import Side
from workers.build.workspace import Workspace
from workers.languages.program import Program
from workers.model.spec import JobSpec, Language

# Each module has `build_program(workspace, side, spec) -> Program`, and is imported only when needed.
MODULES: dict[Language, str] = {
    "python": "workers.languages.python.plugin",
    "c": "workers.languages.native.c_plugin",
    "cpp": "workers.languages.native.c_plugin",
    "rust": "workers.languages.native.rust_plugin",
    "csharp": "workers.languages.csharp.plugin",
}


def program_builder(language: Language) -> Callable[[Workspace, Side, JobSpec], Program]:
    builder: Callable[[Workspace, Side, JobSpec], Program] = import_module(MODULES[language]).build_program
    return builder
