"""A repository's .benchbot.toml."""

import difflib
import tomllib
from typing import Any

from pydantic import Field, ValidationError, model_validator
from pydantic_core import ErrorDetails, PydanticCustomError

from workers.model.base import Value
from workers.model.errors import JobError

CONFIG_FILE = ".benchbot.toml"
MAX_CONFIG_CHARACTERS = 100_000


class Section(Value):
    @model_validator(mode="before")
    @classmethod
    def _refuse_unknown_keys(cls, given: Any) -> Any:
        for key in given if isinstance(given, dict) else ():
            if key not in cls.model_fields:
                raise PydanticCustomError("unknown_key", "", {"key": key[:80], "hint": cls._hint(key[:80])})
        return given

    @classmethod
    def _hint(cls, key: str) -> str:
        if key in RepoConfig.model_fields:
            return "move it above the first [section]"
        if close := difflib.get_close_matches(key.lower(), cls.model_fields, n=1, cutoff=0.7):
            return f"did you mean {close[0]}?"
        return f"the keys there are {', '.join(cls.model_fields)}"


class PythonSnippets(Section):
    # Folders of the checkout to import from, when they are not the root or src/.
    paths: tuple[str, ...] = ()


class NativeSnippets(Section):
    sources: tuple[str, ...] = ()
    include: tuple[str, ...] = ()
    flags: tuple[str, ...] = ("-O2",)
    # Archives, objects and shared libraries that `build` made, or -l flags.
    libraries: tuple[str, ...] = ()
    compiler: str | None = None


class RustSnippets(Section):
    # The folder of the crate that snippets may `use`.
    crate: str = "."
    features: tuple[str, ...] = ()
    flags: tuple[str, ...] = ()


class CSharpSnippets(Section):
    sources: tuple[str, ...] = ()
    projects: tuple[str, ...] = ()
    references: tuple[str, ...] = ()
    # A corerun from this side's build, for changes to the runtime itself.
    host: str | None = None


class Snippets(Section):
    python: PythonSnippets = PythonSnippets()
    c: NativeSnippets = NativeSnippets()
    cpp: NativeSnippets = NativeSnippets()
    rust: RustSnippets = RustSnippets()
    csharp: CSharpSnippets = CSharpSnippets()


class Suite(Section):
    run: str
    format: str | None = None
    paths: tuple[str, ...] = ()
    gpu: bool = False


class Asm(Section):
    binaries: tuple[str, ...] = ()


class CostModel(Section):
    bin: str | None = None


class RepoConfig(Section):
    setup: str | None = None
    network: bool = False
    build: str | None = None
    relink: str | None = None
    # Python packages that benchmarks need besides the project's declared dependencies.
    requirements: tuple[str, ...] = ()
    default_suite: str | None = None
    # The check on the measured commit fails when a benchmark is slower, or nothing was measured.
    fail_on_regression: bool = False
    snippets: Snippets = Snippets()
    suites: dict[str, Suite] = Field(default_factory=dict)
    asm: Asm = Asm()
    costmodel: CostModel = CostModel()

    def choose_suite(self, name: str | None) -> str:
        """The suite that a command with no snippet runs."""
        chosen = name or self.default_suite or (next(iter(self.suites)) if len(self.suites) == 1 else None)
        if chosen is not None and chosen in self.suites:
            return chosen
        if not self.suites:
            problem = f"There is no suite called {chosen}" if chosen else "Nothing to run"
            advice = f"add a snippet with a function named bench_*, or define a suite in {CONFIG_FILE}"
            raise JobError("config", f"{problem}: {advice}.")
        problem = f"There is no suite called {chosen}." if chosen else "There is no default suite."
        choices = ", ".join(f"-suite {suite}" for suite in self.suites)
        raise JobError("config", f"{problem} Add a snippet, or one of: {choices}.")


def parse_config(text: str) -> RepoConfig:
    if len(text) > MAX_CONFIG_CHARACTERS:
        raise JobError("config", f"{CONFIG_FILE} is longer than {MAX_CONFIG_CHARACTERS:,} characters.")
    try:
        return RepoConfig.model_validate(tomllib.loads(text))
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise JobError("config", f"{CONFIG_FILE} is not valid TOML: {error}.") from error
    except ValidationError as error:
        problems = "; ".join(_describe(problem) for problem in error.errors()[:5])
        raise JobError("config", f"{CONFIG_FILE} has a mistake: {problems}.") from error


def _describe(problem: ErrorDetails) -> str:
    path = [str(part) for part in problem["loc"]]
    if problem["type"] == "unknown_key":
        return f"{'.'.join([*path, problem['ctx']['key']])} is not a known key ({problem['ctx']['hint']})"
    wording = {
        "missing": "is missing",
        "tuple_type": 'must be a list, such as ["a", "b"]',
        "string_type": "must be one text in quotes",
        "model_type": "must be a section, such as [suites.micro] or [snippets.c]",
        "dict_type": "must hold sections, such as [suites.micro]",
    }
    return f"{'.'.join(path)} {wording.get(problem['type'], 'is wrong: ' + problem['msg'].lower())}"
