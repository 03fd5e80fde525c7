"""What a runner allows its jobs, from the same variables and `.env` file as the other settings."""

from pathlib import Path
from typing import Annotated

import psutil
from pydantic import Field, field_validator

from app.settings import CommaSeparated, CommonSettings
from workers.build.locks import machine_lock
from workers.build.proxy import HOST
from workers.model.site import GIB, Limits, Site

Size = Annotated[float, Field(gt=0, lt=1e6)]


class SiteSettings(CommonSettings):
    job_minutes: Size = Limits.job_seconds / 60
    measure_minutes: Size = Limits.measure_seconds / 60
    # The rest is for the runner and the system.
    memory_gb: Size = Field(default_factory=lambda: round(0.75 * psutil.virtual_memory().total / GIB, 1))
    processes: int = Field(default=Limits.processes, gt=0, lt=1 << 22)
    disk_gb: Size = Limits.disk_bytes / GIB
    log_mb: int = Field(default=Limits.log_bytes >> 20, gt=0)
    cache_gb: Size = Limits.cache_bytes / GIB
    toolchains: CommaSeparated = ()
    allow_network: bool = False
    allowed_hosts: CommaSeparated = ()
    allow_profiling: bool = False

    @field_validator("toolchains")
    @classmethod
    def _find_folders(cls, names: tuple[str, ...]) -> tuple[str, ...]:
        folders = [Path(name).expanduser().resolve() for name in names]
        for folder in folders:
            if not folder.is_dir():
                raise ValueError(f"{folder} is not a folder")
            if Path.home().resolve().is_relative_to(folder):
                raise ValueError(f"{folder} would show jobs the runner's home folder")
        return tuple(map(str, folders))

    @field_validator("allowed_hosts")
    @classmethod
    def _check_hosts(cls, hosts: tuple[str, ...]) -> tuple[str, ...]:
        return tuple(map(host_name, hosts))

    def site(self) -> Site:
        return Site(
            machine_lock=machine_lock(),
            data_dir=self.data_dir / "runner",
            allow_network=self.allow_network,
            setup_hosts=self.allowed_hosts,
            allowed_hosts=self.allowed_hosts,
            allow_profiling=self.allow_profiling,
            toolchains=tuple(map(Path, self.toolchains)),
            limits=Limits(
                job_seconds=self.job_minutes * 60,
                measure_seconds=self.measure_minutes * 60,
                memory_bytes=int(self.memory_gb * GIB),
                processes=self.processes,
                disk_bytes=int(self.disk_gb * GIB),
                log_bytes=self.log_mb << 20,
                cache_bytes=int(self.cache_gb * GIB),
            ),
        )


def host_name(text: str) -> str:
    if not HOST.fullmatch(text.lower()):
        raise ValueError(f"{text!r} is not a host, such as example.org or example.org:8443")
    return text.lower()
