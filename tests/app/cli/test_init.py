import pytest

from app.scaffold.config import config_text
from app.scaffold.findings import survey
from app.scaffold.tree import Tree
from tests.app.cli.command_line import run
from tests.repos import Repo
from workers.model.config import RepoConfig, parse_config

GOOGLE = "#include <benchmark/benchmark.h>\nBENCHMARK_MAIN();"
PYTEST = "def test_parse(\n    benchmark,\n):\n    pass"


def config_for(tmp_path, files):
    config = survey(Tree.of(Repo(tmp_path, files).path))
    assert parse_config(config_text(config)) == config
    return config


@pytest.mark.parametrize(
    ("files", "name", "command"),
    [
        ({"Makefile": "all: micro\nmicro: b.o\n", "b.cc": GOOGLE}, "micro", "./micro --benchmark_out={out}"),
        ({"go.mod": "module m", "a/a_test.go": "func BenchmarkA("}, "go", "go test -bench . -benchmem ./a"),
        ({"my tests/test_é.py": PYTEST}, "pytest", "python -m pytest 'my tests/test_é.py' --benchmark-only"),
        ({"Cargo.toml": "", "benches/sort.rs": "criterion_main!(a);"}, "sort", "cargo bench"),
        ({"A.Perf.csproj": '<PackageReference Include="BenchmarkDotNet" />'}, "A.Perf", "dotnet run"),
    ],
)
def test_each_tool_is_found(tmp_path, files, name, command):
    suites = config_for(tmp_path, files).suites
    assert list(suites) == [name] and suites[name].run.startswith(command)


def test_cmake_gets_its_benchmark_option_and_snippets_get_the_library(tmp_path):
    files = {
        "CMakeLists.txt": 'option(LIB_BENCHMARKS "Build them" OFF)\nadd_executable(tool src/main.cpp)',
        "bench/CMakeLists.txt": "add_executable(micro)\ntarget_sources(micro PRIVATE\n  micro.cpp)",
        "bench/micro.cpp": GOOGLE,
        "src/main.cpp": "int main() {}",
        "src/lib.cpp": "",
        "include/lib.h": "",
    }
    config = config_for(tmp_path, files)
    assert "-DLIB_BENCHMARKS=ON" in config.build and config.build.endswith("--target micro")
    assert config.suites["micro"].run.startswith("build/bench/micro ")
    assert config.suites["micro"].paths == ("bench/",)
    assert (config.snippets.cpp.sources, config.snippets.cpp.include) == (("src/lib.cpp",), ("include",))


@pytest.mark.parametrize(
    ("manifest", "setup"),
    [
        ('[dependencies]\n# Digits\nitoa = "1"\n', "cargo fetch"),
        ('[dev-dependencies.criterion]\nversion = "1"\n', "cargo fetch"),
        ("[dependencies]\n\n[features]\nstd = []\n", None),
    ],
)
def test_a_crate_with_dependencies_fetches_them(tmp_path, manifest, setup):
    config = config_for(tmp_path, {"Cargo.toml": manifest})
    assert (config.setup, config.network) == (setup, bool(setup))


def test_other_peoples_benchmarks_do_not_count(tmp_path):
    other_module = {"go.mod": "", "tool/go.mod": "", "tool/a_test.go": "func BenchmarkA("}
    assert config_for(tmp_path, {"third_party/x/test_x.py": PYTEST, **other_module}) == RepoConfig()


def test_it_writes_at_the_root_and_never_overwrites(tmp_path):
    repo = Repo(tmp_path, {"tests/test_x.py": PYTEST})
    file = repo.path / ".benchbot.toml"
    done = run("init", cwd=repo.path / "tests")
    assert done.returncode == 0 and "benchbot compare -suite pytest" in done.stderr
    assert file.read_text() == done.stdout
    file.write_text("# mine")
    again = run("init", cwd=repo.path)
    assert again.returncode == 1 and "already exists" in again.stderr and file.read_text() == "# mine"


def test_outside_a_repository(tmp_path):
    done = run("init", cwd=tmp_path)
    assert done.returncode == 2 and "not in a git repository" in done.stderr
