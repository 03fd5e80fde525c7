"""What the machine that runs a job offers and allows."""

import shutil
from dataclasses import dataclass, field
from pathlib import Path

GIB = 1 << 30
FULL_DISK_BYTES = 16 << 20


@dataclass(frozen=True)
class Limits:
    job_seconds: float = 2 * 3600
    measure_seconds: float = 20 * 60
    memory_bytes: int = 8 * GIB
    processes: int = 2048
    disk_bytes: int = 30 * GIB
    log_bytes: int = 32 << 20
    cache_bytes: int = 50 * GIB


@dataclass(frozen=True)
class Site:
    data_dir: Path
    sandbox: bool = True
    # An architecture, such as "aarch64", to cross-compile for and run under qemu.
    emulate: str | None = None
    # Whether a config's `setup` step may have the network.
    allow_network: bool = False
    # The only hosts that it then reaches. None leaves the network open, for running one's own code.
    setup_hosts: tuple[str, ...] | None = None
    # Hosts besides the forge that submodules and LFS files may come from.
    allowed_hosts: tuple[str, ...] = ()
    allow_profiling: bool = False
    # Folders that jobs may read, besides the toolchains that are found on PATH.
    toolchains: tuple[Path, ...] = ()
    # Shared by the jobs that must not disturb each other's measuring.
    machine_lock: Path | None = None
    git_token: str | None = field(default=None, repr=False)
    limits: Limits = Limits()

    def has_full_disk(self) -> bool:
        """A program that ran out of space says so in words of its own, or gives only its exit status."""
        return shutil.disk_usage(self.data_dir).free < FULL_DISK_BYTES
