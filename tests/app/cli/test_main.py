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
