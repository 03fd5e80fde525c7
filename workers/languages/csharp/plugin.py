"""Runs a C# snippet on one arm's runtime, against that arm's libraries."""

import os
import random
import re
from ctypes.util import find_library
from functools import cache
from pathlib import Path

from pydantic import ValidationError

from workers.build.log import cause
from workers.build.parallel import in_parallel
from workers.build.project import Side
from workers.build.session import Command
from workers.build.untrusted_files import read_text_inside
from workers.build.workspace import Workspace
from workers.keep import folder_name
from workers.languages.csharp.assemblies import build_application
from workers.languages.csharp.compiler import Compiler
from workers.languages.csharp.listing import Listing, functions_of, steering_without_effect
from workers.languages.csharp.runtimes import find_runtime, find_sdk, moniker_of
from workers.languages.program import Function, Program
from workers.measure.driver import patience_for
from workers.measure.selection import label
from workers.model.errors import JobError
from workers.model.spec import JobSpec

# None of these changes the code that the JIT makes.
RUNTIME_ENV = {
    # With one core, the runtime would wait ten times as long before each tier.
    "DOTNET_TC_DelaySingleProcMultiplier": "1",
    # The driver knows that tiering is over when the thread that does it has ended.
    "DOTNET_TC_BackgroundWorkerTimeoutMs": "0",
    # Their threads and sockets slow every start.
    "DOTNET_EnableDiagnostics_IPC": "0",
    "DOTNET_EnableDiagnostics_Debugger": "0",
    "DOTNET_LTTNG": "0",
}
DISASSEMBLY = "DOTNET_JitDisasm"
LISTING = "listing.json"
# Code may give other values on another day, so a listing that runs it is not kept.
COMPUTED_VALUES = re.compile(r"(Params|Arguments)Source")
BOOT_ID = Path("/proc/sys/kernel/random/boot_id")
CLEANUP_FAILED = 3
PAGE_BYTES = 4096
DRIVER_FRAME = re.compile(
    r"^ +at (Benchbot\.|benchbot_loop|InvokeStub_|System\.Reflection\.).*\n?", re.MULTILINE
)


class CSharpProgram(Program):
    tells_allocation = True
    rounds_started_together = 4
    runtime_kilobytes = 7000

    def __init__(self, workspace: Workspace, side: Side, spec: JobSpec) -> None:
        assert spec.snippet
        self.side = side
        self._workspace = workspace
        self._patience = patience_for(spec.options.budget_seconds)
        sdk = find_sdk(workspace.toolchains)
        self._runtime = find_runtime(sdk, side)
        self._application = build_application(
            Compiler(workspace, side, sdk, self._runtime), spec.snippet.code
        )
        self.binaries = self._application.binaries
        self.folder = workspace.folder("written")
        self.session = side.session(workspace, read=[self._application.driver.parent], write=[self.folder])
        self._env = RUNTIME_ENV | self._globalization() | side.arm.env
        self._timed: dict[tuple[str, int], Function] = {}

        listing = self._list() if COMPUTED_VALUES.search(spec.snippet.code) else self._list_once()
        self.toolchain = listing.toolchain
        self.functions = functions_of(listing.methods, self._application.uncompiled)
        self._methods = {each.symbol: it for each, it in zip(self.functions, listing.methods, strict=True)}
        self.show_columns = ("allocation",) if any(method.memory for method in listing.methods) else ()
        self.hide_columns = tuple({name: None for method in listing.methods for name in method.hidden})
        runtimes = [moniker_of(arm.runtime) if arm.runtime else self._runtime.moniker for arm in spec.arms]
        if ignored := steering_without_effect(listing.methods, runtimes):
            workspace.note("csharp.without_effect", attributes=" ".join(ignored))
        if listing.arguments:
            workspace.note("csharp.arguments_ignored", arguments=" ".join(listing.arguments)[:200])

    def timing_command(self, function: Function, case: int, seed: int) -> Command:
        self._timed[function.symbol, case] = function
        shift = random.Random(seed).randrange(PAGE_BYTES) if self.side.recipe.layout else 0
        return self._command("time", *self._methods[function.symbol].address, case, shift)

    def outputs_command(self, function: Function, cases: range, seed: int) -> Command:
        return self._command("outputs", *self._methods[function.symbol].address, cases.start, cases.stop)

    def quote(self, output: str) -> str:
        return super().quote(DRIVER_FRAME.sub("", output).replace(" in ./", " in "))

    def finish(self) -> None:
        """Timing processes are killed, so clean-up and the JIT's listing need one that ends by itself."""
        in_parallel(lambda timed: self._run_to_end(*timed), enumerate(sorted(self._timed)))

    def _run_to_end(self, number: int, timed: tuple[str, int]) -> None:
        function, case = self._timed[timed], timed[1]
        method = self._methods[function.symbol]
        patterns = " ".join([self.side.arm.env.get(DISASSEMBLY, ""), *method.disassemble]).strip()
        if not patterns and not method.cleans_up:
            return
        arm, name = self.side.arm.name, label(function.name, function.cases[case])
        file = self.folder / f"{number}.asm"
        command = self._bounded(self.timing_command(function, case, 0))
        env = {
            **command.env,
            **({DISASSEMBLY: patterns, "DOTNET_JitStdOutFile": str(file)} if patterns else {}),
        }
        with Path(os.devnull).open("r+b") as no_requests:
            ended = self.session.run(Command(command.argv, env), quiet=True, channel=no_requests.fileno())
        if ended.exit.code == CLEANUP_FAILED:
            reason = cause(self.quote(ended.output))
            self._workspace.note("csharp.cleanup_failed", name=name, arm=arm, reason=reason)
        stem = folder_name(function.name) + f"-{case + 1}" * (len(function.cases) > 1)
        if read_text_inside(self.folder, file):
            self._workspace.publish(self.folder, file, f"disassembly/{folder_name(arm)}/{stem}.asm")
            self._workspace.note("csharp.disassembly")
        elif patterns and ended.ok:
            self._workspace.note("csharp.no_disassembly", patterns=patterns, name=function.name)

    def _command(self, *arguments: object) -> Command:
        return Command([*self._runtime.host, self._application.driver, *map(str, arguments)], self._env)

    def _bounded(self, command: Command) -> Command:
        return Command(["timeout", "--signal=KILL", f"{self._patience:.0f}", *command.argv], command.env)

    def _list_once(self) -> Listing:
        """Listing runs the arm's own code, so the result stays in its trust scope."""

        def fill(folder: Path) -> None:
            (folder / LISTING).write_text(self._list().model_dump_json(), encoding="utf-8")

        recipe = self.side.recipe
        # The listing names the processor's vector instructions, which can change while a machine is off.
        runs_on = [self._runtime.host, self._env, BOOT_ID.read_text()]
        key = ["C# listing", recipe.key, recipe.sha, self._application.digest, runs_on]
        return Listing.model_validate_json((self._workspace.cached(key, fill) / LISTING).read_bytes())

    def _list(self) -> Listing:
        arm, file = self.side.arm.name, self.folder / LISTING
        listed = self.session.run(self._bounded(self._command("list", file)), quiet=True)
        try:
            listing = Listing.model_validate_json(read_text_inside(self.folder, file))
        except ValidationError as error:
            message = f"Loading the snippet {listed.exit} on {arm}."
            raise JobError("build", message, self.quote(listed.output)) from error
        if not listing.methods:
            raise JobError(
                "build", "The snippet has no benchmark. Mark a method of a class with [Benchmark]."
            )
        return listing

    def _globalization(self) -> dict[str, str]:
        """Without ICU the runtime would abort at the first use of a culture."""
        if _has_icu():
            return {}
        self._workspace.note("csharp.invariant_culture")
        return {"DOTNET_SYSTEM_GLOBALIZATION_INVARIANT": "1"}


@cache
def _has_icu() -> bool:
    return bool(find_library("icuuc"))


def build_program(workspace: Workspace, side: Side, spec: JobSpec) -> Program:
    return CSharpProgram(workspace, side, spec)
