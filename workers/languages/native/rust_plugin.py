"""Builds a Rust snippet against one arm's crate."""

import json
import shutil
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path

from workers.build.cache import Revision
from workers.build.project import Side
from workers.build.sandbox import hand_over
from workers.build.session import Command, Finished
from workers.build.untrusted_files import read_text_inside
from workers.build.workspace import Workspace
from workers.languages.native.harness import with_harness
from workers.languages.native.program import SUPPORT, NativeProgram
from workers.languages.native.source import Definition
from workers.languages.program import Program
from workers.model.errors import JobError
from workers.model.spec import JobSpec, Snippet

ALIGNED = ("-C", "llvm-args=-align-all-functions=6")
ENTRY_POINTS = ("benchbot_select", "benchbot_run", "benchbot_output")
CARGO_MESSAGES = "messages.jsonl"


class RustProgram(NativeProgram):
    def __init__(self, workspace: Workspace, side: Side, snippet: Snippet) -> None:
        if not workspace.toolchains.which("rustc"):
            raise JobError("config", "This runner has no Rust compiler.")
        config = side.recipe.config.snippets.rust
        self._flags = [*config.flags, *(ALIGNED if side.recipe.layout else ())]
        crate = _build_crate(workspace, side, self._flags)
        super().__init__(workspace, side, snippet, [crate])
        self._externs, linked = _read_messages(crate)
        self.linker = ["cc"]
        self.link_inputs = [*linked, "-lm", "-pthread", "-ldl"]
        version = self.session.check(Command(["rustc", "--version"]), "build", "rustc", quiet=True)
        self.toolchain = " ".join([*version.output.split()[:2], *config.flags])
        self.build()

    def compile(self, definitions: Sequence[Definition], stem: str) -> Finished:
        folder = self.inputs / f"crate-{stem}"
        folder.mkdir(exist_ok=True)
        shutil.copy(SUPPORT / "benchbot.rs", folder)
        code = with_harness("harness_rust.j2", self.source, definitions)
        (folder / "snippet.rs").write_text(code, encoding="utf-8")
        archive = self.folder / f"{stem}.a"
        rustc = [
            "rustc",
            "--edition=2021",
            "--crate-type=staticlib",
            "-Copt-level=3",
            "-Ccodegen-units=1",
            "-Awarnings",
        ]
        compiled = self.session.run(
            Command([*rustc, *self._flags, *self._externs, "snippet.rs", "-o", archive], cwd=folder)
        )
        if not compiled.ok:
            return compiled
        # Boiling the standard library down to what is used makes each later link ten times faster.
        roots = [f"--undefined={symbol}" for symbol in ENTRY_POINTS]
        prelink = [
            "ld",
            "-r",
            "--gc-sections",
            "--strip-debug",
            *roots,
            str(archive),
            "-o",
            f"{self.folder / stem}.o",
        ]
        return self.session.run(Command(prelink), quiet=True)


def build_program(workspace: Workspace, side: Side, spec: JobSpec) -> Program:
    assert spec.snippet
    return RustProgram(workspace, side, spec.snippet)


def _build_crate(workspace: Workspace, side: Side, flags: Sequence[str]) -> Path:
    """A cached folder with the crate's library and dependencies, empty when the arm has no crate."""
    config = side.recipe.config.snippets.rust

    def fill(folder: Path) -> None:
        (folder / CARGO_MESSAGES).unlink(missing_ok=True)
        if not (side.tree / config.crate / "Cargo.toml").is_file():
            return
        hand_over(folder)
        # Cargo writes its lock file and registry, so it works on a copy of the tree and of setup's home.
        script = (
            'rm -rf tree && cp -af "$0/tree" "$0/home" . && cd "tree/$1" && shift && exec "$@" >"$MESSAGES"'
        )
        cargo = [
            "cargo",
            "build",
            "--release",
            "--offline",
            "--lib",
            "--message-format=json-render-diagnostics",
        ]
        features = [f"--features={feature}" for feature in config.features]
        env = {
            "HOME": str(folder / "home"),
            "MESSAGES": str(folder / CARGO_MESSAGES),
            "CARGO_TARGET_DIR": str(folder / "target"),
            # With LTO the libraries would hold bitcode only, which a plain link cannot use.
            "CARGO_PROFILE_RELEASE_LTO": "false",
            "CARGO_PROFILE_RELEASE_PANIC": "unwind",
        }
        extra = ["--config", f"build.rustflags={json.dumps(list(flags))}"]
        command = Command(
            ["sh", "-c", script, side.root, config.crate, *cargo, *features, *extra], env, folder
        )
        with closing(side.session(workspace, write=[folder])) as session:
            session.check(command, "build", "cargo build")

    key = ["crate", side.root, config.model_dump(), flags]
    return workspace.cached(key, fill, Revision.by_refilling(side.revision, fill))


def _read_messages(crate: Path) -> tuple[list[str], list[str]]:
    """rustc's flags, with which a snippet can name the crate and its dependencies, and the linker's."""
    libraries: dict[str, tuple[bool, str]] = {}
    searched, linked = [f"-Ldependency={crate}/target/release/deps"], []
    for line in read_text_inside(crate, CARGO_MESSAGES).splitlines():
        try:
            message = json.loads(line)
            for path in message.get("linked_paths", ()):
                searched.append(f"-L{path}")
                linked.append(f"-L{path.split('=')[-1]}")
            # Static ones are already inside their crates.
            shared = (name for name in message.get("linked_libs", ()) if not name.startswith("static"))
            linked += [f"-l{name.split('=')[-1]}" for name in shared]
            for file in message.get("filenames", ()):
                if file.endswith(".rlib"):
                    # A build script's copy of a crate is listed too, unoptimised.
                    found = (message["profile"]["opt_level"] != "0", file)
                    name = message["target"]["name"].replace("-", "_")
                    libraries[name] = found if found[0] else libraries.get(name, found)
        except (ValueError, AttributeError, KeyError, TypeError):
            # Build scripts and macros may print anything between cargo's own lines.
            continue
    return [*searched, *(f"--extern={name}={file}" for name, (_, file) in libraries.items())], linked
