import os
import shutil

import pytest
from hypothesis import settings

from workers.build.toolchains import find_toolchains

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


def pytest_runtest_setup(item):
    for marker in item.iter_markers("needs"):
        for tool in marker.args:
            # rustup's rustc may be a switch with no compiler behind it.
            if not (find_toolchains().which if tool == "rustc" else shutil.which)(tool):
                pytest.skip(f"{tool} is not installed")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    report = yield
    if report.skipped and os.environ.get("CI"):
        report.outcome = "failed"
        report.longrepr = f"A skip fails in CI: {report.longrepr}"
    return report
