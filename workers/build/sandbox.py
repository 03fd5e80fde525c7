"""The bubblewrap command line that confines untrusted code."""

import os
import shutil
import subprocess
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

NOBODY = 65534
SHARED_MEMORY_BYTES = 1 << 30
SYSTEM_FOLDERS = ("/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64")
PUBLIC_SETTINGS = (
    *("alternatives", "ld.so.cache", "ld.so.conf", "ld.so.conf.d", "localtime", "os-release"),
    *("passwd", "group", "hosts", "nsswitch.conf", "ssl/certs", "ssl/openssl.cnf", "pki/ca-trust"),
    *("java*", "maven/m2.conf", "maven/logging", "python3*"),
)
HARDWARE_FACTS = (
    "/sys/devices/system/cpu",
    "/sys/devices/system/node",
    "/sys/kernel/mm/transparent_hugepage",
)


@dataclass(frozen=True)
class Access:
    """What a sandbox may touch. Folders appear at their own paths, so that tools outside agree on names."""

    read: tuple[Path, ...] = ()
    write: tuple[Path, ...] = ()
    # {path: copy}: a writable copy that takes the place of a folder that must not change.
    replace: Mapping[Path, Path] = field(default_factory=dict)
    # Given to `sandbox_command`, the machine's own network. A workspace puts its proxy in between.
    network: bool = False
    gpu: bool = False


def sandbox_command(access: Access, tools: Sequence[Path], tmp: Path, secrets: Sequence[Path]) -> list[str]:
    """The prefix to put before a command. `secrets` stay hidden even if they lie in a tool's folder."""
    command = [shutil.which("bwrap") or "bwrap", "--die-with-parent", "--new-session", "--cap-drop", "ALL"]
    command += ["--unshare-pid", "--unshare-ipc", "--unshare-uts", "--unshare-cgroup-try"]
    command += ["--ro-bind-try", *["/etc/resolv.conf"] * 2] if access.network else ["--unshare-net"]
    command += _system_mounts(access.gpu)
    command += ["--bind", str(tmp), "/tmp"]
    visible = [*map(Path, SYSTEM_FOLDERS), *tools]
    for tool in tools:
        if not tool.is_relative_to("/usr"):
            command += _mount("--ro-bind", tool, tool)
    for secret in secrets:
        if secret.exists() and any(secret.is_relative_to(folder) for folder in visible):
            command += (
                ["--tmpfs", str(secret)] if secret.is_dir() else ["--ro-bind", "/dev/null", str(secret)]
            )
    mounts = {path: ("--ro-bind", path) for path in access.read}
    mounts |= {path: ("--bind", path) for path in access.write}
    mounts |= {path: ("--bind", copy) for path, copy in access.replace.items()}
    for path, (kind, source) in sorted(mounts.items()):
        command += _mount(kind, source, path)
    return [*command, "--remount-ro", "/dev", "--remount-ro", "/", "--chdir", "/tmp", *_unprivileged()]


def hand_over(folder: Path) -> None:
    """Let the sandbox's user write to a folder that the runner made."""
    if os.geteuid() != 0:
        return
    if any(folder.iterdir()):
        subprocess.run(["chown", "-R", "-h", f"{NOBODY}:{NOBODY}", "--", folder], check=True)
    else:
        os.lchown(folder, NOBODY, NOBODY)


@cache
def sandbox_problem() -> str | None:
    """Why this machine cannot confine a job, or None."""
    if not shutil.which("bwrap"):
        return "bubblewrap (bwrap) is not installed"
    trial = subprocess.run(
        [*sandbox_command(Access(), (), Path("/usr"), ()), "/bin/true"], capture_output=True, text=True
    )
    return f"bubblewrap cannot start a sandbox: {trial.stderr.strip()}" if trial.returncode else None


def _mount(kind: str, source: Path, path: Path) -> list[str]:
    # bubblewrap would make the missing parents private to their owner.
    parents = [word for parent in reversed(path.parents[:-1]) for word in ("--dir", str(parent))]
    return [*parents, kind, str(source), str(path)]


def _system_mounts(gpu: bool) -> list[str]:
    mounts = []
    for folder in map(Path, SYSTEM_FOLDERS):
        if folder.is_symlink():
            mounts += ["--symlink", str(folder.readlink()), str(folder)]
        elif folder.exists():
            mounts += ["--ro-bind", str(folder), str(folder)]
    settings = [path for pattern in PUBLIC_SETTINGS for path in Path("/etc").glob(pattern)]
    for path in (*settings, *map(Path, HARDWARE_FACTS)):
        if path.exists():
            mounts += _mount("--ro-bind", path, path)
    mounts += ["--proc", "/proc", "--dev", "/dev"]
    mounts += ["--perms", "1777", "--size", str(SHARED_MEMORY_BYTES), "--tmpfs", "/dev/shm"]
    for device in sorted(Path("/dev").glob("nvidia*")) if gpu else ():
        mounts += ["--dev-bind", str(device), str(device)]
    return mounts


def _unprivileged() -> list[str]:
    if os.geteuid() != 0:
        return ["--unshare-user", "--"]
    # Root mounts first and steps down inside, because `nobody` could not reach tools under root's home.
    return [
        *("--cap-add", "CAP_SETUID", "--cap-add", "CAP_SETGID", "--cap-add", "CAP_SETPCAP", "--"),
        *("/usr/bin/setpriv", f"--reuid={NOBODY}", f"--regid={NOBODY}", "--clear-groups"),
        *("--no-new-privs", "--inh-caps=-all", "--bounding-set=-all", "--"),
    ]
