"""benchbot works when it is installed, with its declared dependencies alone and the checkout out of reach."""

import json
import os
import shutil
import subprocess
import sys
import tomllib
import venv
from importlib import metadata
from pathlib import Path

import pytest
from packaging.requirements import Requirement

from app.demo.example import AFTER, BEFORE
from tests.repos import Repo

ROOT = Path(__file__).parents[2]
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())
SNIPPET = """
from app import unique

WORDS = [str(number) for number in range(300)]

def bench_unique():
    return unique(WORDS)
"""


def run(*command, cwd=None, **env):
    inherited = {
        name: value for name, value in os.environ.items() if not name.startswith(("BENCHBOT_", "PYTHON"))
    }
    done = subprocess.run(command, cwd=cwd, env=inherited | env, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def link_packages(requirements, folder):
    """Offers these packages and those that they need, from this environment, so that no index is asked."""
    folder.mkdir(exist_ok=True)
    pending, seen = [Requirement(text) for text in requirements], set()
    while pending:
        wanted = pending.pop()
        if wanted in seen:
            continue
        seen.add(wanted)
        package = metadata.distribution(wanted.name)
        for top in {file.parts[0] for file in package.files} - {"..", "__pycache__"}:
            if not (folder / top).exists():
                (folder / top).symlink_to(package.locate_file(top))
        for need in map(Requirement, package.requires or ()):
            if not need.marker or any(
                need.marker.evaluate({"extra": extra}) for extra in ("", *wanted.extras)
            ):
                pending.append(need)


@pytest.fixture(params=["wheel", "git URL"])
def benchbot(request, tmp_path):
    source = tmp_path / "source"
    for package in ("app", "workers", "templates"):
        shutil.copytree(ROOT / package, source / package, ignore=shutil.ignore_patterns("__pycache__"))
    for file in ("pyproject.toml", "README.md", ".gitignore"):
        shutil.copy(ROOT / file, source)
    if request.param == "wheel":
        run(sys.executable, "-m", "build", "--wheel", "--no-isolation", source)
        (target,) = source.glob("dist/*.whl")
    else:
        target = f"git+{Repo(source, {}).path.as_uri()}"

    home, backend = tmp_path / "environment", tmp_path / "backend"
    venv.create(home, symlinks=True)
    link_packages(PROJECT["project"]["dependencies"], next(home.glob("lib/python*/site-packages")))
    link_packages(PROJECT["build-system"]["requires"], backend)
    install = ["-m", "pip", "install", "--no-index", "--no-build-isolation", "--no-cache-dir", target]
    run(home / "bin/python", *install, cwd=home, PYTHONPATH=str(backend))
    shutil.rmtree(source)
    return home / "bin/benchbot"


def test_demo_and_compare(benchbot, tmp_path):
    # The measured package has the same name as one of benchbot's own.
    repo = Repo(tmp_path / "project", {"app/__init__.py": BEFORE})
    repo.write({"app/__init__.py": AFTER})
    (tmp_path / "snippet.py").write_text(SNIPPET)

    printed = run(benchbot, "demo", "--once", cwd=repo.path)
    assert "faster" in printed.partition("benchbot replies:")[2].strip().splitlines()[0].lower()
    assert "| unique " in printed

    out, data = tmp_path / "out", str(tmp_path / "data")
    run(benchbot, "compare", tmp_path / "snippet.py", "--out", out, cwd=repo.path, BENCHBOT_DATA_DIR=data)
    assert [row["verdict"] for row in json.loads((out / "results.json").read_text())["rows"]] == ["faster"]
