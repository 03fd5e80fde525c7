import re

import pytest

from tests.app.cli.command_line import run

HEAVY = {"celery", "fastapi", "github", "jinja2", "numpy", "scipy", "sqlalchemy"}


@pytest.mark.parametrize("argument", ["--help", "parse"])
def test_quick_commands_import_nothing_heavy(tmp_path, argument):
    done = run(argument, cwd=tmp_path, PYTHONPROFILEIMPORTTIME=1)
    imported = set(re.findall(r"\| +(\w+)", done.stderr))
    assert done.returncode == 0 and "typer" in imported
    assert not imported & HEAVY


def test_short_help_has_whole_sentences(tmp_path):
    commands = run("-h", cwd=tmp_path, COLUMNS=80).stdout.partition("Commands:")[2]
    assert "compare" in commands and "..." not in commands


def test_version(tmp_path):
    assert re.fullmatch(r"benchbot \d+\.\d+\S*\n", run("--version", cwd=tmp_path).stdout)
