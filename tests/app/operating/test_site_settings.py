import re

import pytest

from app.operating.site_settings import SiteSettings
from app.settings import RunnerSettings, ServerSettings
from tests.app.cli.command_line import ROOT, run


def test_settings_become_limits_and_the_network_is_never_open(tmp_path):
    (tmp_path / ".env").write_text("BENCHBOT_MEMORY_GB=0.5\nBENCHBOT_JOB_MINUTES=3\nBENCHBOT_ALLOW_NETWORK=1")
    site = SiteSettings(_env_file=tmp_path / ".env").site()
    assert (site.limits.memory_bytes, site.limits.job_seconds) == (512 << 20, 180)
    assert (site.allow_network, site.setup_hosts) == (True, ())


@pytest.mark.parametrize(
    ("flags", "variables", "cause"),
    [
        (["--allow-network"], {}, "give each with --allow-host"),
        (["--allow-host", "https://example.org/"], {}, "is not a host"),
        ([], {"BENCHBOT_ALLOWED_HOSTS": "*.example.org"}, "BENCHBOT_ALLOWED_HOSTS is wrong"),
        ([], {"BENCHBOT_TOOLCHAINS": "/"}, "would show jobs the runner's home folder"),
    ],
)
def test_a_runner_refuses_what_it_cannot_keep_to(tmp_path, flags, variables, cause):
    variables = {"BENCHBOT_RUNNER_TOKEN": "token", "BENCHBOT_DATA_DIR": tmp_path, **variables}
    assert cause in run("runner", "--no-sandbox", *flags, cwd=tmp_path, **variables).stderr


def test_the_manual_lists_every_setting():
    listed = re.findall(r"`([A-Z_]+)`(?=.*\|.*\|.*\|)", (ROOT / "docs/settings.md").read_text())
    fields = ServerSettings.model_fields | RunnerSettings.model_fields | SiteSettings.model_fields
    assert set(listed) == {name.upper() for name in fields}
