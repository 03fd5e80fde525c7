"""`benchbot runner`."""

import logging
import math
import shutil
import signal
from dataclasses import replace
from enum import StrEnum
from typing import Annotated

import typer

from app.cli.refusal import refuse


class Emulated(StrEnum):
    AARCH64 = "aarch64"


def runner(
    label: Annotated[
        list[str] | None,
        typer.Option(metavar="LABEL", help="A label to offer besides the detected ones. Repeatable."),
    ] = None,
    emulate: Annotated[
        Emulated | None, typer.Option(help="Cross-compile for this architecture and run under qemu.")
    ] = None,
    no_sandbox: Annotated[
        bool,
        typer.Option("--no-sandbox", help="Let PR code do all that this user can. For trusted code only."),
    ] = False,
    allow_network: Annotated[
        bool,
        typer.Option("--allow-network", help="Let `setup` reach the allowed hosts when the config asks."),
    ] = False,
    allow_host: Annotated[
        list[str] | None,
        typer.Option(metavar="HOST", help="A host for `setup`, submodules and LFS files. Repeatable."),
    ] = None,
    allow_profiling: Annotated[
        bool, typer.Option("--allow-profiling", help="Let jobs run a profiler.")
    ] = False,
    exit_when_idle: Annotated[
        bool, typer.Option("--exit-when-idle", help="Exit after --idle-seconds with no job.")
    ] = False,
    idle_seconds: Annotated[
        float, typer.Option(min=0, metavar="SECONDS", help="How long --exit-when-idle waits.")
    ] = 60,
) -> None:
    """Take jobs from a server and measure them on this machine."""
    from pydantic import AnyHttpUrl

    from app.operating.loading import SettingsError, load
    from app.operating.site_settings import SiteSettings, host_name
    from app.settings import RunnerSettings
    from workers.build.sandbox import sandbox_problem
    from workers.job import run_job
    from workers.machine import detect_machine
    from workers.model.protocol import Hello
    from workers.model.queues import celery_config
    from workers.runner.client import ServerClient, ServerError
    from workers.runner.labels import detect_labels, given_labels
    from workers.runner.worker import Runner, WorkerStoppedError

    try:
        settings, site = load(RunnerSettings), load(SiteSettings).site()
        hosts = (*site.allowed_hosts, *map(host_name, allow_host or ()))
    except (SettingsError, ValueError) as error:
        refuse(str(error))
    if settings.runner_token is None:
        refuse("Set BENCHBOT_RUNNER_TOKEN. On the server, `benchbot token create NAME` prints one.")
    try:
        server_url = str(AnyHttpUrl(settings.server_url))
    except ValueError:
        refuse("BENCHBOT_SERVER_URL must be an address such as https://bench.example.org.")
    if not no_sandbox and (problem := sandbox_problem()):
        refuse(
            f"There is no working sandbox: {problem}", "Fix that, or pass --no-sandbox for trusted code only."
        )
    allow_network = allow_network or site.allow_network
    if allow_network and not hosts:
        refuse("--allow-network needs the hosts that `setup` may reach: give each with --allow-host.")
    if allow_network and not no_sandbox and not shutil.which("tinyproxy"):
        refuse("--allow-network needs tinyproxy, which Debian and Ubuntu ship in tinyproxy-bin.")
    architecture = emulate.value if emulate else None
    if architecture and not shutil.which(f"qemu-{architecture}"):
        refuse(f"--emulate needs qemu-{architecture}, which Debian and Ubuntu ship in qemu-user.")
    machine = detect_machine(architecture)
    try:
        labels = detect_labels(machine) | given_labels(label or ())
    except ValueError as error:
        refuse(str(error))

    site = replace(
        site,
        sandbox=not no_sandbox,
        emulate=architecture,
        allow_network=allow_network,
        setup_hosts=hosts,
        allowed_hosts=hosts,
        allow_profiling=allow_profiling or site.allow_profiling,
    )
    client = ServerClient(server_url, settings.runner_token.get_secret_value().strip())
    hello = Hello(labels=tuple(sorted(labels)), machine=machine)
    worker = Runner(client, hello, site, run_job, celery_config(settings.broker_url, settings.data_dir))

    logging.basicConfig(format="%(asctime)s %(levelname)s %(message)s")
    logging.getLogger("workers").setLevel(logging.INFO)
    signal.signal(signal.SIGTERM, lambda *_: worker.abort() if worker.draining else worker.drain())
    signal.signal(signal.SIGINT, lambda *_: worker.abort())
    try:
        worker.run(idle_seconds if exit_when_idle else math.inf)
    except (ServerError, WorkerStoppedError) as error:
        refuse(str(error))
