import importlib.metadata
import zipfile

import pytest

from tests.workers.engine import PullRequest, by_name, checks, note_kinds
from workers.model.spec import ArmSpec

BACKEND = """
import zipfile
def build_wheel(folder, config_settings=None, metadata_directory=None):
    with zipfile.ZipFile(folder + "/made-1-py3-none-any.whl", "w") as wheel:
        wheel.writestr("made.py", "import helper; VALUE = helper.VALUE + " + open("value").read())
        wheel.writestr("made-1.dist-info/METADATA", "Metadata-Version: 2.1\\nName: made\\nVersion: 1\\n"
                       "Requires-Dist: helper\\nRequires-Dist: absent; extra == 'docs'\\n")
        wheel.writestr("made-1.dist-info/WHEEL",
                       "Wheel-Version: 1.0\\nRoot-Is-Purelib: true\\nTag: py3-none-any\\n")
        wheel.writestr("made-1.dist-info/RECORD", "")
    return "made-1-py3-none-any.whl"
"""
PYPROJECT = '[build-system]\nrequires = []\nbuild-backend = "backend"\nbackend-path = ["."]\n'


@pytest.fixture
def index(tmp_path, monkeypatch):
    """A folder of wheels that takes the place of the package index."""
    folder = tmp_path / "wheels"
    folder.mkdir()
    with zipfile.ZipFile(folder / "helper-1-py3-none-any.whl", "w") as wheel:
        wheel.writestr("helper.py", "VALUE = 40")
        wheel.writestr("helper-1.dist-info/METADATA", "Metadata-Version: 2.1\nName: helper\nVersion: 1\n")
        wheel.writestr(
            "helper-1.dist-info/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n"
        )
        wheel.writestr("helper-1.dist-info/RECORD", "")
    pip = importlib.metadata.distribution("pip")
    with zipfile.ZipFile(folder / f"pip-{pip.version}-py3-none-any.whl", "w") as wheel:
        for file in pip.files:
            if ".." not in file.parts and file.suffix != ".pyc":
                wheel.write(file.locate(), str(file))
    monkeypatch.setenv("PIP_NO_INDEX", "1")
    monkeypatch.setenv("PIP_FIND_LINKS", str(folder))


def values(results, name):
    (difference,) = checks(results)[name].first
    return difference.base, difference.value


@pytest.mark.parametrize("package", ["app", "workers", "src/packaging"])
def test_each_side_imports_its_own_checkout_whatever_the_package_is_called(tmp_path, package):
    file = f"{package}/__init__.py"
    pull = PullRequest(tmp_path, {file: "WHO = 'main'"}, {file: "WHO = 'pr'"})
    code = f"import {package.split('/')[-1]} as own\ndef bench_who(): return own.WHO"
    assert values(pull.run("python", code), "who") == ("'main'", "'pr'")


def test_benchbots_own_packages_are_out_of_reach(tmp_path):
    failure = PullRequest(tmp_path, {}, {}).run("python", "import celery\ndef bench_a(): celery.x").failure
    assert "No module named 'celery'" in failure.message


@pytest.mark.parametrize("config", ["", 'build = "true"'])
def test_a_project_is_built_and_gets_its_dependencies(tmp_path, index, config):
    pull = PullRequest(
        tmp_path, {"pyproject.toml": PYPROJECT, "backend.py": BACKEND, "value": "1"}, {"value": "2"}, config
    )
    assert values(pull.run("python", "import made\ndef bench_a(): return made.VALUE"), "a") == ("41", "42")


def test_a_requirements_file_cannot_steer_pip(tmp_path, index):
    lines = "--index-url http://127.0.0.1:9/\n-e .\n./local\nhelper  # needed\n"
    pull = PullRequest(tmp_path, {"requirements.txt": lines}, {})
    assert (
        by_name(pull.run("python", "import helper\ndef bench_a(): return helper.VALUE"))["a"].outputs
        == "same"
    )
    pull.head = pull.repo.commit({"requirements.txt": "helper @ http://127.0.0.1:9/helper.tar.gz"})
    assert "helper names a URL" in pull.run("python", "def bench_a(): pass").failure.message


def test_a_failed_build_of_compiled_code_never_falls_back_to_the_checkout(tmp_path, index):
    pull = PullRequest(tmp_path, {"pyproject.toml": PYPROJECT, "backend.py": "1 / 0", "fast.c": ""}, {})
    assert pull.run("python", "def bench_a(): pass").failure.message.startswith("Building the Python project")


def test_a_name_that_is_new_in_the_pr_costs_only_its_own_row(tmp_path):
    pull = PullRequest(tmp_path, {"lib.py": "old = list"}, {"lib.py": "old = new = list"})
    results = pull.run("python", "from lib import new, old\ndef bench_old(): old()\ndef bench_new(): new()")
    rows = by_name(results)
    assert rows["old"].ratio > 0
    assert (rows["new"].base, rows["new"].verdict) == (None, None)
    assert rows["new"].value > 0
    assert rows["new"].problem == "new cannot run on Main: cannot import name 'new' from 'lib'."
    assert "measure.import_failed" in note_kinds(results)


def test_a_benchmark_that_raises_on_one_side_is_reported_and_differs(tmp_path):
    pull = PullRequest(tmp_path, {"lib.py": "D = 1"}, {"lib.py": "D = 0"})
    row = by_name(pull.run("python", "import lib\ndef bench_a(): return 1 / lib.D"))["a"]
    assert (row.outputs, row.value) == ("differ", None)
    assert row.problem == "a exited with status 1 on PR. ZeroDivisionError: division by zero"


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        ("\ndef bench_a(:\n    pass", 'File "snippet.py", line 2'),
        ("\n\nraise KeyError('set-up')", 'File "snippet.py", line 3, in <module>'),
        ("def bench_a():\n    return {}['k']", 'File "snippet.py", line 2, in bench_a'),
        ("def bench_a(n): pass", "its argument n needs values"),
        ("def bench_a(): yield 1", "it is a generator"),
        ("def bench_a(): return (n for n in [1])", "returns a generator"),
        ("PARAMS = [1]\ndef bench_a(): pass", "PARAMS must be a dictionary"),
    ],
)
def test_mistakes_point_at_the_snippet(tmp_path, code, expected):
    failure = PullRequest(tmp_path, {}, {}).run("python", code).failure
    assert expected in failure.message + failure.excerpt
    assert "benchbot_driver" not in failure.excerpt


def test_async_decorated_and_printing_benchmarks_run(tmp_path):
    code = """
import asyncio, functools
from subprocess import check_output
PARAMS = {"kind": [list, sorted], "text": "one"}
async def bench_async(): return await asyncio.sleep(0.002, 5)
def passing(function): return functools.wraps(function)(lambda **arguments: function(**arguments))
@passing
def bench_print(kind, text, unswept=1): print(text); return kind(text)
if __name__ == "__main__": raise SystemExit(3)
"""
    results = PullRequest(tmp_path, {}, {}).run("python", code)
    assert [(row.name, row.params.get("kind"), row.outputs) for row in results.rows] == [
        ("async", None, "same"),
        ("print", "list", "same"),
        ("print", "sorted", "same"),
    ]
    assert results.rows[0].value > 1e6
    assert list(checks(results)) == ["async", "print"]


def test_runtimes_name_interpreters(tmp_path):
    pull = PullRequest(tmp_path, {}, {})
    arms = (ArmSpec(name="own"), ArmSpec(name="named", runtime="python3"))
    results = pull.run("python", "import os\ndef bench_a(): return 1", arms=arms)
    assert results.arms[1].toolchain.startswith("CPython 3.")
    assert checks(results)["a"].expected
    missing = pull.run("python", "", arms=(ArmSpec(name="x", runtime="python3.99"),))
    assert "no Python called python3.99" in missing.failure.message


def test_a_returned_coroutine_is_awaited(tmp_path):
    code = "import asyncio\ndef bench_a(): return asyncio.sleep(0.002)"
    assert by_name(PullRequest(tmp_path, {}, {}).run("python", code))["a"].value > 1e6


def test_each_process_has_an_empty_temporary_folder(tmp_path):
    code = "import os\nos.mkdir(os.environ['TMPDIR'] + '/made')\ndef bench_a(): return 1"
    row = by_name(PullRequest(tmp_path, {}, {}).run("python", code))["a"]
    assert (row.problem, row.outputs) == (None, "same")


def test_a_pool_of_processes_gets_every_core(tmp_path):
    code = """
import multiprocessing, os
pool = multiprocessing.get_context("fork").Pool(1)
def bench_a(): return pool.apply(os.getcwd) and 1
"""
    pull = PullRequest(tmp_path, {}, {})
    assert by_name(pull.run("python", code))["a"].ratio > 0
    assert "on all cores" in pull.log
