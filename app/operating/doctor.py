"""Which checks suit this machine."""

from collections.abc import Iterator
from pathlib import Path

from app.operating.findings import Finding
from app.operating.forge_checks import check_forge
from app.operating.link_checks import check_broker, check_public_url, check_secret_files, check_server
from app.operating.loading import SettingsError, load
from app.operating.machine_checks import check_machine
from app.operating.site_settings import SiteSettings
from app.settings import RunnerSettings, ServerSettings


def examine(as_server: bool, as_runner: bool) -> Iterator[Finding]:
    """With neither role given, the settings tell which this machine has."""
    try:
        server, runner, site = load(ServerSettings), load(RunnerSettings), load(SiteSettings).site()
    except SettingsError as error:
        for line in str(error).splitlines():
            yield Finding("FAIL", "Settings", line, "Correct it in .env or in the environment.")
        return
    guess = not (as_server or as_runner)
    serves = as_server or (guess and bool(server.repos or server.github_token or server.app_id))
    runs = as_runner or (guess and bool(runner.runner_token))
    if not (serves or runs):
        fix = "`benchbot compare` needs none. For a server, run `benchbot setup` or fill in .env."
        yield Finding("warn", "Settings", "There are none for a server or a runner.", fix)
    yield from check_secret_files(Path(".env"), server.private_key_file)
    if serves:
        yield from check_forge(server)
        yield from check_public_url(server.public_url)
    if runs:
        yield from check_server(runner)
    if serves or runs:
        yield from check_broker(runner)
    if as_runner or guess:
        yield from check_machine(site)
