"""Pull requests to a library, and to the runtime itself."""

from pathlib import Path

import pytest

from tests.repos import Repo

pytestmark = pytest.mark.needs("dotnet", "bwrap")

LIBRARY = "public static class Numbers {{ public static int Clamp(int x) => Math.Min(x, {limit}); {more} }}"
PROJECT = """<Project Sdk="Microsoft.NET.Sdk"><PropertyGroup>
<TargetFrameworks>netstandard2.0;net8.0</TargetFrameworks><ImplicitUsings>enable</ImplicitUsings>
</PropertyGroup></Project>"""
CHECK = """public class Bench {
    public static IEnumerable<int> Many => Enumerable.Range(0, 1000);
    [ParamsSource(nameof(Many))] public int High;
    public static IEnumerable<int> Few => Enumerable.Range(0, 100);
    [Check, ArgumentsSource(nameof(Few))] public int Clamp(int low) => Numbers.Clamp(High * 100 + low);
}"""


def library_change(tmp_path, more=""):
    files = {"src/Numbers.cs": LIBRARY.format(limit=99_999, more=""), "src/Numbers.csproj": PROJECT}
    repo = Repo(tmp_path / "repo", files)
    repo.commit({"src/Numbers.cs": LIBRARY.format(limit=99_997, more=more)})
    return repo


@pytest.mark.parametrize("key", ['sources = ["src/*.cs"]', 'projects = ["src/Numbers.csproj"]'])
def test_a_check_finds_the_cases_that_a_library_change_breaks(pull_job, tmp_path, key):
    results = pull_job(CHECK, library_change(tmp_path), f"[snippets.csharp]\n{key}")
    assert results.failure is None
    (check,) = results.checks
    assert (check.cases, check.differing, results.rows) == (100_000, 2, ())
    assert check.first[0].model_dump() == {
        "params": {"High": "999", "low": "98"},
        "base": "99998",
        "value": "99997",
    }


def test_a_benchmark_of_new_api_runs_on_its_side_and_the_rest_on_both(pull_job, tmp_path):
    repo = library_change(tmp_path, "internal static int Added() => 2;")
    code = """class Bench {
        [Benchmark] public int New() => Numbers.Added();
        [Benchmark] public int Old() => Numbers.Clamp(1);
    }"""
    new, old = pull_job(code, repo, '[snippets.csharp]\nsources = ["src/*.cs"]').rows
    assert new.base is None and new.value > 0
    assert "New cannot run on Main: it does not compile" in new.problem and "snippet.cs(3," in new.problem
    assert old.ratio and old.outputs == "same"


def test_a_pattern_that_matches_nothing_is_named(pull_job, tmp_path):
    results = pull_job(CHECK, library_change(tmp_path), '[snippets.csharp]\nreferences = ["bin/*.dll"]')
    assert "bin/*.dll under references matches no file" in results.failure.message


@pytest.mark.needs("cc")
def test_each_side_runs_on_the_host_that_it_built(pull_job, tmp_path):
    host = Path(__file__).with_name("corerun.c").read_text()
    repo = Repo(tmp_path / "repo", {"corerun.c": host, "version": "8"})
    repo.commit({"version": "9"})
    config = """
        build = '''
        mkdir out && cp -r $(dirname $(command -v dotnet))/shared/Microsoft.NETCore.App/$(cat version).* out
        for folder in out/*; do cc -w corerun.c -o $folder/corerun -ldl; done'''
        [snippets.csharp]
        host = "out/*/corerun"
    """
    code = """class Bench {
        [Benchmark]
        public string Host() => $"{Environment.Version.Major} {Path.GetFileName(Environment.ProcessPath)}";
    }"""
    results = pull_job(code, repo, config)
    assert results.failure is None and results.rows[0].ratio
    assert [arm.toolchain[:6] for arm in results.arms] == [".NET 8", ".NET 9"]
    (difference,) = results.checks[0].first
    assert (difference.base, difference.value) == ('"8 corerun"', '"9 corerun"')
