"""A project in each language whose `check` gets slower, and a way to run a job on it."""

import threading

from tests.repos import Repo
from workers.job import run_job
from workers.model.site import Site
from workers.model.spec import ArmSpec, Commit, JobSpec, Options, Snippet

# `parse` is the hottest function before and after, so only a comparison can name `check`.
ROUNDS = {"parse": 3000, "check": 100, "emit": 300}
SLOW_ROUNDS = ROUNDS | {"check": 2000}

C_STAGE = """
__attribute__((noinline)) unsigned NAME(unsigned x) {
    for (unsigned i = 0; i < ROUNDS; i++) x = x * 2654435761u ^ (x >> 7) ^ i;
    return x;
}
"""
C_SNIPPET = """
unsigned parse(unsigned), check(unsigned), emit(unsigned);
unsigned bench_all(void) { return emit(check(parse(3))) + 1; }
"""
RUST_STAGE = """
#[inline(never)]
pub fn NAME(mut x: u32) -> u32 {
    for i in 0..ROUNDS { x = x.wrapping_mul(2654435761) ^ (x >> 7) ^ i; }
    x
}
"""
RUST_SNIPPET = """
use stages::*;
fn bench_all() -> u32 { emit(check(parse(std::hint::black_box(3)))) }
"""
PYTHON_STAGE = """
def NAME(x):
    for i in range(ROUNDS):
        x = (x * 31 + i) % 65521
    return x
"""
PYTHON_SNIPPET = """
from stages import check, emit, parse
def bench_all():
    return emit(check(parse(3)))
"""
CSHARP_STAGE = """
public static partial class Stages {
    [System.Runtime.CompilerServices.MethodImpl(System.Runtime.CompilerServices.MethodImplOptions.NoInlining)]
    public static uint NAME(uint x) {
        for (uint i = 0; i < ROUNDS; i++) x = x * 2654435761u ^ (x >> 7) ^ i;
        return x;
    }
}
"""
CSHARP_SNIPPET = """
using BenchmarkDotNet.Attributes;
public class Bench { [Benchmark] public uint all() => Stages.emit(Stages.check(Stages.parse(3))) + 1; }
"""
CARGO = '[package]\nname = "stages"\nversion = "0.1.0"\nedition = "2021"\n'


def listed(language, file):
    return {".benchbot.toml": f'[snippets.{language}]\nsources = ["{file}"]\n'}


# language: (the file of the stages, one stage, the snippet, other files)
PROJECTS = {
    "c": ("stages.c", C_STAGE, C_SNIPPET, listed("c", "stages.c")),
    "cpp": ("stages.cpp", C_STAGE, C_SNIPPET, listed("cpp", "stages.cpp")),
    "rust": ("src/lib.rs", RUST_STAGE, RUST_SNIPPET, {"Cargo.toml": CARGO}),
    "python": ("stages.py", PYTHON_STAGE, PYTHON_SNIPPET, {}),
    "csharp": ("Stages.cs", CSHARP_STAGE, CSHARP_SNIPPET, listed("csharp", "Stages.cs")),
}


def stages(stage, rounds):
    return "".join(
        stage.replace("NAME", name).replace("ROUNDS", str(count)) for name, count in rounds.items()
    )


def run_planted(folder, language, **how):
    file, stage, code, others = PROJECTS[language]
    before, after = {file: stages(stage, ROUNDS), **others}, {file: stages(stage, SLOW_ROUNDS)}
    return run_change(folder, before, after, Snippet(language=language, code=code), **how)


def run_change(folder, before, after, snippet=None, *, site=None, runtimes=(None, None), **options):
    """The job's files are left in `folder`/out."""
    repo = Repo(folder / "repo")
    shas = [repo.commit(before), repo.commit(after)]
    arms = zip(("Main", "PR"), shas, runtimes, strict=True)
    spec = JobSpec(
        repo=str(repo.path),
        clone_url=str(repo.path),
        arms=[ArmSpec(name=name, commit=Commit(sha=sha), runtime=runtime) for name, sha, runtime in arms],
        snippet=snippet,
        options=Options(**{"budget_seconds": 5, "threshold_percent": 10} | options),
        config=before.get(".benchbot.toml", ""),
    )
    machine = Site(folder / "data", **{"allow_profiling": True} | (site or {}))
    (folder / "out").mkdir()
    return run_job(spec, machine, folder / "out", lambda *_: None, threading.Event())
